import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import RLock

from offshoot import params
from offshoot._errors import OffshootError
from offshoot._tools import AnyTool
from offshoot._wire import LONG_POLL_SECONDS
from offshoot.models import ToolCall

from .api import AsyncApi
from .concurrency import Background, call, sleep
from .transport import AsyncTransport

logger = logging.getLogger("offshoot")

RETRY_SECONDS = 2
MAX_ERROR_CHARS = 100_000
TOO_LATE = ("already_resolved", "run_ended", "session_closed", "erased")


class AsyncToolServer:
    """Answers a session's tool calls for as long as anyone waits on that session."""

    def __init__(self, transport: AsyncTransport, background: Background, key: str) -> None:
        self._api = AsyncApi(transport)
        self._patient = AsyncApi(transport.patient())
        self._background = background
        self._key = key
        self._tools: dict[str, AnyTool] = {}
        self._lock = RLock()
        self._waiters = 0
        self._polling = False
        self._cancel_polling: Callable[[], bool] = lambda: False
        # Outlives each period of serving, so that a call still at work is not started again.
        self._after = 0

    def add(self, tools: Iterable[AnyTool]) -> None:
        with self._lock:
            self._tools.update({tool.name: tool for tool in tools})
            self._start_polling()

    @contextmanager
    def serving(self) -> Iterator[None]:
        with self._lock:
            self._waiters += 1
            self._start_polling()
        try:
            yield
        finally:
            with self._lock:
                self._waiters -= 1
                # A poll that cannot be cancelled goes on, and serves whoever comes before it is answered.
                if self._waiters == 0 and self._cancel_polling():
                    self._polling = False

    @property
    def _wanted(self) -> bool:
        return self._waiters > 0 and not self._background.closed

    def _start_polling(self) -> None:
        if self._tools and self._wanted and not self._polling:
            self._polling = True
            self._cancel_polling = self._background.start(self._poll)

    async def _poll(self) -> None:
        while self._dispatch(await self._next_calls()):
            pass

    async def _next_calls(self) -> list[ToolCall]:
        try:
            return (await self._api.read_tool_calls(self._key, after=self._after, wait=LONG_POLL_SECONDS)).tool_calls
        except Exception as error:
            # What lasts, such as a revoked key, also ends the waits, and so the serving.
            if self._wanted:
                logger.warning("Cannot read the tool calls of session %s: %s", self._key, error)
                await sleep(RETRY_SECONDS)
            return []

    def _dispatch(self, calls: list[ToolCall]) -> bool:
        """Returns whether to go on."""
        with self._lock:
            self._polling = self._wanted
            for each in calls if self._polling else []:
                self._after = each.seq
                # Another program may serve the session's other tools.
                if tool := self._tools.get(each.name):
                    self._background.start(partial(self._answer, tool, each))
            return self._polling

    async def _answer(self, tool: AnyTool, tool_call: ToolCall) -> None:
        try:
            output = await call(tool.function, tool.arguments_of(tool_call))
            await self._send(tool_call, {"output": output})
        except (Exception, SystemExit) as error:
            # This covers an output that is too large or is not JSON, which would otherwise leave the run waiting.
            logger.info("The tool %s failed", tool.name, exc_info=True)
            # A file name that is not UTF-8 has surrogates, which cannot be sent.
            message = str(error).encode(errors="backslashreplace").decode() or type(error).__name__
            await self._send(tool_call, {"error": message[:MAX_ERROR_CHARS]})

    async def _send(self, tool_call: ToolCall, result: params.AnswerToolCall) -> None:
        try:
            await self._patient.answer_tool_call(tool_call.id, **result)
        except OffshootError as error:
            if error.code not in TOO_LATE:
                raise
