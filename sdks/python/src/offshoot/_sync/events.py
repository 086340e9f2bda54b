# Generated from _async/events.py by `npm run python:generate`. Do not edit.
from collections.abc import Callable, Generator
from contextlib import closing

from offshoot._errors import OffshootError
from offshoot._wire import Request, parse, segment
from offshoot.models import Delta, Event

from .concurrency import resolve
from .transport import Transport

OnDelta = Callable[[Delta], object]


def follow_events(transport: Transport, key: str, after: int, on_delta: OnDelta | None) -> Generator[Event, None, None]:
    """Every event of a tree, once and in order, across dropped connections."""
    retry = 0
    while True:
        query = {"after": after, "deltas": on_delta is not None}
        request = Request("GET", f"/v1/sessions/{segment(key)}/events", query, headers={"accept": "text/event-stream"})
        try:
            with closing(_messages(transport, request)) as messages:
                for message in messages:
                    retry = 0
                    if message.get("event") == "delta" and on_delta:
                        resolve(on_delta(parse(Delta, message["data"])))
                    elif "event" not in message and "data" in message:
                        event = parse(Event, message["data"])
                        after = event.seq
                        yield event
            raise OffshootError("unreachable", f"Offshoot at {transport.url} ended the event stream")
        except OffshootError as error:
            transport.patient().recover(error, retry)
            retry += 1


def _messages(transport: Transport, request: Request) -> Generator[dict[str, str], None, None]:
    """The fields of each whole server-sent event. Offshoot puts its data on one line."""
    fields: dict[str, str] = {}
    with closing(transport.lines(request)) as lines:
        for line in lines:
            if line.rstrip("\r"):
                name, _, value = line.partition(":")
                fields[name] = value.strip(" \r")
            else:
                yield fields
                fields = {}
