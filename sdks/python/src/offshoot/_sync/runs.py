# Generated from _async/runs.py by `npm run python:generate`. Do not edit.
from collections.abc import Generator, Sequence
from math import inf
from time import monotonic

from offshoot import models
from offshoot._errors import OffshootError
from offshoot._wire import LONG_POLL_SECONDS

from .api import Api
from .transport import Transport

BATCH_PAGE = 500


class Runs:
    """Any run of the tenant, by its id."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._api = Api(transport)
        self._patient = Api(transport.patient())

    def get(self, run_id: str) -> models.Run:
        return self._api.get_run(run_id)

    def wait(self, run_id: str, *, timeout: float | None = None) -> models.Run:
        """Returns when it has ended, with whatever status. After `timeout` seconds, raises `TimeoutError`; the run goes on."""
        deadline = inf if timeout is None else monotonic() + timeout
        api = Api(self._transport.patient(deadline))
        while True:
            run = api.get_run(run_id, wait=round(max(0, min(deadline - monotonic(), LONG_POLL_SECONDS)), 3))
            if run.ended_at is not None:
                return run
            if monotonic() >= deadline:
                raise TimeoutError(f"Run {run_id} is still {run.status} after {timeout} s")

    def wait_for_batch(self, delegation_id: str) -> list[models.Run]:
        """Returns its runs, in task order, when all have ended."""
        while (self._patient.get_delegation(delegation_id, wait=LONG_POLL_SECONDS, limit=1)).status == "running":
            pass
        return [run for run in self.of_batch(delegation_id)]

    def of_batch(self, delegation_id: str) -> Generator[models.Run, None, None]:
        """The runs of a batch as they are now, in task order, fetched a page at a time."""
        offset: int | None = 0
        while offset is not None:
            page = self._patient.get_delegation(delegation_id, offset=offset, limit=BATCH_PAGE)
            yield from page.results
            offset = page.next_offset

    def steer(
        self, run_id: str, message: str, *, attachments: Sequence[str] = (), idempotency_key: str | None = None
    ) -> models.SteerSubagentAnswer:
        """It reads the message at its next step."""
        key = self._requester_of(run_id)
        return self._api.steer_subagent(
            key, run_id, message=message, attachments=list(attachments), idempotency_key=idempotency_key
        )

    def stop(self, run_id: str, *, force: bool = False) -> models.ControlAnswer:
        """Stops it and its descendants. `force` kills the tool in progress too."""
        return self._api.stop_subagent(self._requester_of(run_id), run_id, force=force)

    def pause(self, run_id: str) -> models.ControlAnswer:
        return self._api.pause_subagent(self._requester_of(run_id), run_id)

    def resume(self, run_id: str) -> models.ControlAnswer:
        return self._api.resume_subagent(self._requester_of(run_id), run_id)

    def _requester_of(self, run_id: str) -> str:
        run = self.get(run_id)
        if run.requester_key is None:
            message = (
                f"Run {run_id} is a top-level turn, not a sub-agent: message or stop its session, {run.session_key}"
            )
            raise OffshootError("invalid_request", message)
        return run.requester_key
