"""What the blocking client does in its own way. The other modules here are generated from `_async`."""

import asyncio
import inspect
import time
from collections.abc import Callable
from contextvars import copy_context
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")

sleep = time.sleep


def in_thread(work: Callable[[], T]) -> T:
    """The caller's own thread may block."""
    return work()


def call(function: Callable[..., Any], arguments: dict[str, Any]) -> object:
    """Calls a function of the user's."""
    try:
        return resolve(function(**arguments))
    except asyncio.CancelledError as error:
        raise RuntimeError("The tool was cancelled") from error


def resolve(result: object) -> object:
    """What a function of the user's gives. An async one gets an event loop of its own."""
    return asyncio.run(result) if inspect.iscoroutine(result) else result


class Background:
    """Work that nobody waits for. A thread cannot be cancelled: it ends by itself, or with the program."""

    def __init__(self) -> None:
        self.closed = False
        self._threads: set[Thread] = set()

    def start(self, work: Callable[[], None]) -> Callable[[], bool]:
        def run() -> None:
            try:
                work()
            finally:
                self._threads.discard(thread)

        thread = Thread(target=copy_context().run, args=[run], name="offshoot", daemon=True)
        self._threads.add(thread)
        thread.start()
        return lambda: False

    def close(self, then: Callable[[], None]) -> None:
        """Returns at once, but leaves `then` until the threads have ended: they may be reading what it closes."""
        self.closed = True

        def finish() -> None:
            for thread in self._threads.copy():
                thread.join()
            then()

        if self._threads:
            Thread(target=finish, name="offshoot", daemon=True).start()
        else:
            then()
