from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from offshoot import models


class OffshootError(Exception):
    """A request that was refused, or that got no answer."""

    def __init__(
        self,
        code: str,
        message: str,
        status: int | None = None,
        retry_after: float | None = None,
        request_id: str | None = None,
    ) -> None:
        # All are arguments, so that it can be pickled.
        super().__init__(code, message, status, retry_after, request_id)
        self.code = code
        """The API's, or the client's own `unreachable` or `unexpected_answer`."""
        self.message = message
        self.status = status
        """`None` when no answer came."""
        self.retry_after = retry_after
        """In seconds."""
        self.request_id = request_id
        """What to look for in the server's log."""

    def __str__(self) -> str:
        return self.message

    @property
    def is_outage(self) -> bool:
        return self.code == "unreachable" or self.status in (502, 503, 504)


class RunError(Exception):
    """A run that ended without the result that was asked for."""

    def __init__(self, run: models.Run, failure: models.Failure | None = None) -> None:
        super().__init__(run, failure)
        self.run = run
        self._failure = failure or run.error
        self.code: str = self._failure.code if self._failure else run.exit_reason or run.status
        """The run's error code, else its exit reason, or `invalid_output`."""

    def __str__(self) -> str:
        cause = self._failure.message if self._failure else self.run.exit_reason
        return f"Run {self.run.run_id} ended {self.run.status}: {cause}"


class WebhookError(Exception):
    """A post that cannot be shown to come from Offshoot."""
