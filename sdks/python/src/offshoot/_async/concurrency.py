"""What the asyncio client does in its own way. The other modules here are the source of their twins in `_sync`."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any

sleep = asyncio.sleep
in_thread = asyncio.to_thread


async def call(function: Callable[..., Any], arguments: dict[str, Any]) -> object:
    """Calls a function of the user's. Raises `CancelledError` only if the caller was cancelled."""

    async def run() -> object:
        try:
            return await _call(function, arguments)
        except SystemExit as error:
            # From a task, it would stop the event loop.
            raise RuntimeError(str(error) or "SystemExit") from error

    # In a task of its own, since Python 3.10 has no other way to tell its cancellation from ours.
    task = asyncio.create_task(run())
    await asyncio.gather(task, return_exceptions=True)
    if task.cancelled():
        raise RuntimeError("The tool was cancelled")
    return task.result()


async def _call(function: Callable[..., Any], arguments: dict[str, Any]) -> object:
    """A plain function gets a thread of its own, so that it may block."""
    if inspect.iscoroutinefunction(function):
        return await function(**arguments)

    def run() -> object:
        try:
            return function(**arguments)
        except StopIteration as error:
            # Before Python 3.12, a future that is given this never ends.
            raise RuntimeError(str(error) or "StopIteration") from error

    # Not the loop's pool: it has a few threads only, and looking up the server's name needs one.
    pool = ThreadPoolExecutor(1)
    try:
        result = await asyncio.get_running_loop().run_in_executor(pool, copy_context().run, run)
    finally:
        pool.shutdown(wait=False)
    return await resolve(result)


async def resolve(result: object) -> object:
    """What a function of the user's gives, whether it is plain or async."""
    return await result if inspect.isawaitable(result) else result


class Background:
    """Work that nobody waits for."""

    def __init__(self) -> None:
        self.closed = False
        # The event loop does not keep its tasks alive.
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self, work: Callable[[], Coroutine[None, None, None]]) -> Callable[[], bool]:
        """Returns a function that cancels it, and says whether it could."""
        task = asyncio.create_task(work())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task.cancel

    async def aclose(self, then: Callable[[], Awaitable[None]]) -> None:
        self.closed = True
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await then()
