# Generated from _async/transport.py by `npm run python:generate`. Do not edit.
import logging
import os
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from copy import copy
from math import inf
from time import monotonic

import httpx

from offshoot._errors import OffshootError
from offshoot._wire import Request, backoff_seconds, header_value, media_type, refusal, unexpected

from .concurrency import in_thread, sleep

logger = logging.getLogger("offshoot")

CHUNK_BYTES = 256 * 1024
#: How long past its deadline a wait listens for the answer that the server sends at that deadline.
GRACE_SECONDS = 2
#: A socket refuses a timeout of infinity.
MAX_SOCKET_SECONDS = 2_147_483


class Transport:
    """HTTP to one server with one key."""

    def __init__(
        self, url: str | None, api_key: str | None, retries: int, timeout: float, http: httpx.Client | None
    ) -> None:
        self.url = (url or os.environ.get("OFFSHOOT_URL") or "http://127.0.0.1:7420").strip().rstrip("/")
        if not self.url.lower().startswith(("http://", "https://")):
            raise OffshootError("invalid_request", f'The server\'s URL must be http://… or https://…, not "{self.url}"')
        # A key that was read from a file may have its BOM and its line end.
        key = (os.environ.get("OFFSHOOT_API_KEY", "") if api_key is None else api_key).strip("\ufeff \t\r\n")
        if not key:
            raise OffshootError("unauthorized", "No API key: pass api_key, or set OFFSHOOT_API_KEY")
        self._authorization = f"Bearer {header_value('The API key', key)}"
        self._retries: float = retries
        self._deadline = inf
        self._timeout = timeout
        self._owns_http = http is None
        # Each wait holds a connection, so a limit would let waits starve other calls.
        self._http = http or httpx.Client(limits=httpx.Limits(max_connections=None, max_keepalive_connections=20))

    def patient(self, deadline: float = inf) -> "Transport":
        """The same connections, for calls that outlast any outage and any rate limit, up to a monotonic time."""
        twin = copy(self)
        twin._retries = inf
        twin._deadline = deadline
        return twin

    def close(self) -> None:
        if self._owns_http:
            self._http.close()

    def send(self, request: Request) -> bytes:
        retry = 0
        while True:
            try:
                with self._open(request) as response:
                    if response.status_code != 204 and media_type(response) != "application/json":
                        raise unexpected(response)
                    return response.read()
            except OffshootError as error:
                if not request.repeatable:
                    raise
                self.recover(error, retry)
                retry += 1

    def recover(self, error: OffshootError, retry: int) -> None:
        """Waits before the next attempt, or raises the error if there is to be none."""
        passes = error.is_outage or (error.code == "rate_limited" and self._retries == inf)
        if not passes or retry >= self._retries:
            raise error
        left = self._deadline - monotonic()
        if left <= 0:
            raise TimeoutError(f"The time ran out: {error}") from error
        logger.log(logging.WARNING if retry == 0 else logging.DEBUG, "%s. Trying again", error)
        sleep(min(backoff_seconds(retry, error), left))

    def chunks(self, request: Request) -> Generator[bytes, None, None]:
        with self._open(request) as response:
            if request.headers.get("accept", media_type(response)) != media_type(response):
                raise unexpected(response)
            yield from response.iter_bytes()

    def lines(self, request: Request) -> Generator[str, None, None]:
        """Split at line feeds only: httpx would also split at U+2028, which JSON leaves as it is."""
        partial = bytearray()
        with closing(self.chunks(request)) as chunks:
            for chunk in chunks:
                first, *others = chunk.split(b"\n")
                partial += first
                for following in others:
                    yield partial.decode()
                    partial = bytearray(following)
        if partial:
            yield partial.decode()

    def _timeouts(self, request: Request) -> httpx.Timeout:
        most = min(max(0, self._deadline - monotonic()) + GRACE_SECONDS, MAX_SOCKET_SECONDS)
        # A log that is followed is silent for as long as its run is.
        silence = inf if request.query.get("follow") else self._timeout + (request.query.get("wait") or 0)
        return httpx.Timeout(min(self._timeout, most), read=min(silence, most))

    @contextmanager
    def _open(self, request: Request) -> Iterator[httpx.Response]:
        """One attempt."""
        upload = request.body if request.upload is None else request.upload
        try:
            with self._http.stream(
                request.method,
                self.url + request.path,
                params=request.search,
                headers={**request.headers, "authorization": self._authorization},
                content=upload if isinstance(upload, bytes) else _read(upload),
                timeout=self._timeouts(request),
            ) as response:
                if not response.is_success:
                    response.read()
                    raise refusal(response)
                yield response
        except httpx.TransportError as error:
            cause = str(error) or type(error).__name__
            raise OffshootError("unreachable", f"No answer from Offshoot at {self.url}: {cause}") from error


def _read(path: os.PathLike[str]) -> Iterator[bytes]:
    with in_thread(lambda: open(path, "rb")) as file:
        while chunk := in_thread(lambda: file.read(CHUNK_BYTES)):
            yield chunk
