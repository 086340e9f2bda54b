from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from offshoot._errors import OffshootError
from offshoot._wire import Request, parse, segment
from offshoot.models import Delta, Event

from .concurrency import resolve
from .transport import AsyncTransport

OnDelta = Callable[[Delta], object]


async def follow_events(
    transport: AsyncTransport, key: str, after: int, on_delta: OnDelta | None
) -> AsyncGenerator[Event, None]:
    """Every event of a tree, once and in order, across dropped connections."""
    retry = 0
    while True:
        query = {"after": after, "deltas": on_delta is not None}
        request = Request("GET", f"/v1/sessions/{segment(key)}/events", query, headers={"accept": "text/event-stream"})
        try:
            async with aclosing(_messages(transport, request)) as messages:
                async for message in messages:
                    retry = 0
                    if message.get("event") == "delta" and on_delta:
                        await resolve(on_delta(parse(Delta, message["data"])))
                    elif "event" not in message and "data" in message:
                        event = parse(Event, message["data"])
                        after = event.seq
                        yield event
            raise OffshootError("unreachable", f"Offshoot at {transport.url} ended the event stream")
        except OffshootError as error:
            await transport.patient().recover(error, retry)
            retry += 1


async def _messages(transport: AsyncTransport, request: Request) -> AsyncGenerator[dict[str, str], None]:
    """The fields of each whole server-sent event. Offshoot puts its data on one line."""
    fields: dict[str, str] = {}
    async with aclosing(transport.lines(request)) as lines:
        async for line in lines:
            if line.rstrip("\r"):
                name, _, value = line.partition(":")
                fields[name] = value.strip(" \r")
            else:
                yield fields
                fields = {}
