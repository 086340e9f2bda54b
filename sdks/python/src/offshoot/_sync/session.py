# Generated from _async/session.py by `npm run python:generate`. Do not edit.
from collections.abc import Generator, Iterable, Sequence
from contextlib import AbstractContextManager, closing
from typing import cast

from typing_extensions import Unpack

from offshoot import models, params
from offshoot._errors import OffshootError
from offshoot._outcomes import CompletedRun, Output, OutputCheck, OutputType
from offshoot._tools import AnyTool, declarations
from offshoot._wire import LONG_POLL_SECONDS, backoff_seconds

from .concurrency import sleep
from .events import OnDelta, follow_events
from .handles import Batch, Child, Requester


class Session:
    """A session, as its owner sees it. While any of its methods waits, its tools are served."""

    def __init__(self, requester: Requester, created: models.CreateSessionAnswer) -> None:
        self.key = created.session_key
        self.id = created.session_id
        self.warnings = created.warnings or []
        """Names the settings that have no effect, as when it existed already with others. `update` changes those."""
        self._requester = requester
        self._api = requester.api

    def run(
        self,
        task: str,
        *,
        output: OutputType[Output] = None,
        idempotency_key: str | None = None,
        **options: Unpack[params.SpawnOptions],
    ) -> CompletedRun[Output]:
        """Spawns a sub-agent, once the child limit has room, and waits for it. Raises `RunError` unless it completed."""
        # The result is handed back here, so by default it does not pile up in the inbox too.
        options.setdefault("announce", False)
        retry = 0
        with self.serving_tools():
            while True:
                try:
                    child = self.spawn(task, output=output, idempotency_key=idempotency_key, **options)
                    return child.result()
                except OffshootError as error:
                    if error.code != "child_limit":
                        raise
                    sleep(backoff_seconds(retry, error))
                    retry += 1

    def spawn(
        self,
        task: str,
        *,
        output: OutputType[Output] = None,
        idempotency_key: str | None = None,
        **options: Unpack[params.SpawnOptions],
    ) -> Child[Output]:
        """Starts a sub-agent. Its result goes to the inbox, unless `announce` is false."""
        check = OutputCheck(output)
        fields = cast(params.Spawn, {"task": task, **options})
        if check.schema is not None:
            fields["output_schema"] = check.schema
        accepted = self._api.spawn(self.id, idempotency_key=idempotency_key, **fields)
        return Child(self._requester, accepted, check)

    def delegate(
        self,
        tasks: Iterable[str | params.Task],
        *,
        output: OutputType[Output] = None,
        idempotency_key: str | None = None,
        **options: Unpack[params.DelegateOptions],
    ) -> Batch[Output]:
        """Starts a batch, whole or not at all. The options apply to each task. A wide one needs a session with `fan_out`."""
        if isinstance(tasks, str | dict):
            raise TypeError("Give a list of tasks. For one task there are `spawn` and `run`")
        check = OutputCheck(output)
        goals = [params.Task(goal=task) if isinstance(task, str) else task for task in tasks]
        fields = cast(params.Delegate, {"tasks": goals, **options})
        if check.schema is not None:
            fields["output_schema"] = check.schema
        accepted = self._api.delegate(self.id, idempotency_key=idempotency_key, **fields)
        return Batch(self._requester, accepted, check)

    def update(
        self, *, tools: Sequence[AnyTool] | None = None, **changes: Unpack[params.SessionChanges]
    ) -> models.Session:
        """Changes its settings, for the runs that start from now on. Tools that it drops are still served, for older runs."""
        fields = cast(params.UpdateSession, changes)
        if tools is not None:
            fields["tools"] = declarations(tools)
            self._requester.tools.add(tools)
        return self._api.update_session(self.id, **fields)

    def schedule(self, name: str, **options: Unpack[params.SetSchedule]) -> models.Schedule:
        """Creates, changes or resumes a schedule. Its results come to the inbox."""
        return self._api.set_schedule(self.id, name, **options)

    def schedules(self) -> list[models.Schedule]:
        return (self._api.list_schedules(self.id)).schedules

    def unschedule(self, name: str) -> None:
        self._api.delete_schedule(self.id, name)

    def send(
        self, text: str, *, idempotency_key: str | None = None, **options: Unpack[params.MessageOptions]
    ) -> models.SendMessageAnswer:
        """A message for a hosted session, which answers in `replies`, or a slash command, whose answer is `text`."""
        return self._api.send_message(self.id, text=text, idempotency_key=idempotency_key, **options)

    def replies(self, *, after: int = 0) -> Generator[models.Reply, None, None]:
        """Each reply whose `seq` is past `after`, once and in order. Like the other feeds it never ends."""
        with self.serving_tools():
            while True:
                page = self._requester.patient.read_replies(self.id, after=after, wait=LONG_POLL_SECONDS)
                yield from page.replies
                after = page.next_after

    def announcements(self, *, after: int = 0) -> Generator[models.Announcement, None, None]:
        """The inbox. Reading changes nothing: `ack` what you have dealt with."""
        with self.serving_tools():
            while True:
                page = self._requester.patient.read_announcements(self.id, after=after, wait=LONG_POLL_SECONDS)
                yield from page.announcements
                after = page.next_after

    def ack(self, announcement_id: str) -> None:
        self._api.ack_announcement(self.id, announcement_id)

    def events(self, *, after: int = 0, on_delta: OnDelta | None = None) -> Generator[models.Event, None, None]:
        """Every event of the tree. `on_delta` hears text as models write it, which is not stored: an outage loses some."""
        with self.serving_tools():
            with closing(follow_events(self._requester.transport, self.id, after, on_delta)) as events:
                yield from events

    def serving_tools(self) -> AbstractContextManager[None]:
        """Serves its tools during a `with` block, for a program that waits on something else."""
        return self._requester.tools.serving()

    def stop(self) -> models.SessionControlAnswer:
        """Stops its turn and every run below it."""
        return self._api.stop_session(self.id)

    def close(self) -> models.SessionControlAnswer:
        """Stops it and frees its name. Its runs stay readable by id."""
        return self._api.close_session(self.id)

    def erase(self) -> models.EraseSessionAnswer:
        """Stops it and removes all its words, for good. A repeat says whether that is `complete`."""
        return self._api.erase_session(self.id)
