from collections.abc import AsyncGenerator, Sequence
from math import inf
from time import monotonic

from offshoot import models
from offshoot._errors import OffshootError
from offshoot._wire import LONG_POLL_SECONDS

from .api import AsyncApi
from .transport import AsyncTransport

BATCH_PAGE = 500


class AsyncRuns:
    """Any run of the tenant, by its id."""

    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport
        self._api = AsyncApi(transport)
        self._patient = AsyncApi(transport.patient())

    async def get(self, run_id: str) -> models.Run:
        return await self._api.get_run(run_id)

    async def wait(self, run_id: str, *, timeout: float | None = None) -> models.Run:
        """Returns when it has ended, with whatever status. After `timeout` seconds, raises `TimeoutError`; the run goes on."""
        deadline = inf if timeout is None else monotonic() + timeout
        api = AsyncApi(self._transport.patient(deadline))
        while True:
            run = await api.get_run(run_id, wait=round(max(0, min(deadline - monotonic(), LONG_POLL_SECONDS)), 3))
            if run.ended_at is not None:
                return run
            if monotonic() >= deadline:
                raise TimeoutError(f"Run {run_id} is still {run.status} after {timeout} s")

    async def wait_for_batch(self, delegation_id: str) -> list[models.Run]:
        """Returns its runs, in task order, when all have ended."""
        while (await self._patient.get_delegation(delegation_id, wait=LONG_POLL_SECONDS, limit=1)).status == "running":
            pass
        return [run async for run in self.of_batch(delegation_id)]

    async def of_batch(self, delegation_id: str) -> AsyncGenerator[models.Run, None]:
        """The runs of a batch as they are now, in task order, fetched a page at a time."""
        offset: int | None = 0
        while offset is not None:
            page = await self._patient.get_delegation(delegation_id, offset=offset, limit=BATCH_PAGE)
            for run in page.results:
                yield run
            offset = page.next_offset

    async def steer(
        self, run_id: str, message: str, *, attachments: Sequence[str] = (), idempotency_key: str | None = None
    ) -> models.SteerSubagentAnswer:
        """It reads the message at its next step."""
        key = await self._requester_of(run_id)
        return await self._api.steer_subagent(
            key, run_id, message=message, attachments=list(attachments), idempotency_key=idempotency_key
        )

    async def stop(self, run_id: str, *, force: bool = False) -> models.ControlAnswer:
        """Stops it and its descendants. `force` kills the tool in progress too."""
        return await self._api.stop_subagent(await self._requester_of(run_id), run_id, force=force)

    async def pause(self, run_id: str) -> models.ControlAnswer:
        return await self._api.pause_subagent(await self._requester_of(run_id), run_id)

    async def resume(self, run_id: str) -> models.ControlAnswer:
        return await self._api.resume_subagent(await self._requester_of(run_id), run_id)

    async def _requester_of(self, run_id: str) -> str:
        run = await self.get(run_id)
        if run.requester_key is None:
            message = (
                f"Run {run_id} is a top-level turn, not a sub-agent: message or stop its session, {run.session_key}"
            )
            raise OffshootError("invalid_request", message)
        return run.requester_key
