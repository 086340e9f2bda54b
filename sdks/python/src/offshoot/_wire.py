"""Between Python's values and the API's: names, JSON, URLs and refusals. Nothing here does I/O."""

import os
import random
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from typing import Any, TypeVar, cast
from urllib.parse import quote
from uuid import UUID

import httpx
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from typing_extensions import TypeForm

from offshoot._errors import OffshootError

T = TypeVar("T")

#: Under the 30 s after which many proxies drop a quiet request.
LONG_POLL_SECONDS = 25

Upload = bytes | os.PathLike[str]


def camel(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word.capitalize() for word in others)


class Model(BaseModel):
    """Fields that a later release adds are kept, in `model_extra`."""

    model_config = ConfigDict(
        alias_generator=camel, populate_by_name=True, extra="allow", protected_namespaces=(), defer_build=True
    )


# An unknown field is sent on, since the server may know it, and says best what is wrong if it does not.
SENT = ConfigDict(alias_generator=camel, extra="allow")


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def to_json(shape: type, fields: Mapping[str, object]) -> bytes:
    """Renames the fields of the shape, but not the keys of your own data in them."""
    return _adapter(shape).dump_json(fields, by_alias=True, warnings=False)


def parse(shape: TypeForm[T], text: str | bytes) -> T:
    try:
        parsed: T = _adapter(cast(Any, shape)).validate_json(text or "null")
    except ValidationError as error:
        raise OffshootError("unexpected_answer", f"The answer is not as Offshoot gives it: {error}") from error
    return parsed


def segment(given: object) -> str:
    # A number is a step, or a place in a list.
    if not isinstance(given, str | int | UUID):
        raise OffshootError("invalid_request", f"An id or a name must be a string, not {type(given).__name__}")
    value = given if isinstance(given, str) else str(given)
    # A URL drops these segments, even when they are escaped, and would name another route.
    if value in ("", ".", ".."):
        raise OffshootError("invalid_request", f'An id or a name must not be "{value}"')
    return quote(value, safe="")


@dataclass
class Request:
    """Made once and sent as often as needed, so that every attempt has the same idempotency key."""

    method: str
    path: str
    query: Mapping[str, Any] = field(default_factory=dict)
    body: bytes = b""
    upload: Upload | None = None
    idempotency_key: str | None = None
    repeatable: bool = True
    headers: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.method != "GET":
            self.headers["content-type"] = "application/json" if self.upload is None else "application/octet-stream"
        if self.method == "POST":
            key = secrets.token_hex(16) if self.idempotency_key is None else self.idempotency_key
            self.headers["idempotency-key"] = header_value("An idempotency key", key)

    @property
    def search(self) -> dict[str, Any]:
        given = {name: value for name, value in self.query.items() if value is not None}
        given |= {f"metadata.{key}": value for key, value in given.pop("metadata", {}).items()}
        return {name: value.isoformat() if isinstance(value, date) else value for name, value in given.items()}


def header_value(what: str, text: str) -> str:
    if not (text and text.isascii() and text.isprintable() and text == text.strip()):
        raise OffshootError("invalid_request", f"{what} must be one line of ASCII, with no space at its ends")
    return text


def media_type(response: httpx.Response) -> str:
    return str(response.headers.get("content-type", "")).split(";")[0]


def unexpected(response: httpx.Response) -> OffshootError:
    """An answer from something other than Offshoot, such as a proxy."""
    kind = media_type(response) or "no content type"
    message = f"{response.url.netloc.decode()} answered {response.status_code} with {kind}, not as Offshoot does"
    return OffshootError("unexpected_answer", message, response.status_code)


def refusal(response: httpx.Response) -> OffshootError:
    if media_type(response) != "application/problem+json":
        return unexpected(response)
    problem = response.json()
    if "code" not in problem:
        return unexpected(response)
    wait = response.headers.get("retry-after", "")
    retry_after = int(wait) if wait.isdigit() else None
    request_id = response.headers.get("x-request-id")
    return OffshootError(problem["code"], problem["detail"], response.status_code, retry_after, request_id)


def backoff_seconds(retry: int, error: OffshootError) -> float:
    """As long as the server asked, and then from 0.2 s doubling to 5 s, with jitter."""
    return (error.retry_after or 0) + min(0.2 * 2.0 ** min(retry, 5), 5) * random.uniform(0.5, 1)
