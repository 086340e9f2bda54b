# Generated from _async/api.py by `npm run python:generate`. Do not edit.

from collections.abc import Iterator, Mapping
from datetime import date, datetime
from typing import Any, Literal

from typing_extensions import Unpack

from offshoot import models, params
from offshoot._wire import Request, Upload, parse, segment, to_json

from .transport import Transport


class Api:
    """Every endpoint, under its name in the OpenAPI document. Text and bytes come as they arrive, with no retries."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def create_session(
        self, *, idempotency_key: str | None = None, **fields: Unpack[params.CreateSession]
    ) -> models.CreateSessionAnswer:
        """Create a session, or find the one with that key."""
        request = Request(
            "POST", "/v1/sessions", idempotency_key=idempotency_key, body=to_json(params.CreateSession, fields)
        )
        return parse(models.CreateSessionAnswer, self._transport.send(request))

    def list_sessions(
        self,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        agent_id: str | None = None,
        search: str | None = None,
        kind: Literal["hosted", "external", "subagent"] | None = None,
        include_archived: bool | None = None,
    ) -> models.ListSessionsAnswer:
        """List sessions."""
        request = Request(
            "GET",
            "/v1/sessions",
            query={
                "limit": limit,
                "cursor": cursor,
                "agentId": agent_id,
                "search": search,
                "kind": kind,
                "includeArchived": include_archived,
            },
        )
        return parse(models.ListSessionsAnswer, self._transport.send(request))

    def get_session(self, key: str) -> models.Session:
        """Read a session."""
        request = Request("GET", f"/v1/sessions/{segment(key)}")
        return parse(models.Session, self._transport.send(request))

    def update_session(self, key: str, **fields: Unpack[params.UpdateSession]) -> models.Session:
        """Change a top-level session, for the runs that start from now on."""
        request = Request("PATCH", f"/v1/sessions/{segment(key)}", body=to_json(params.UpdateSession, fields))
        return parse(models.Session, self._transport.send(request))

    def erase_session(self, key: str) -> models.EraseSessionAnswer:
        """Stop a top-level session’s tree and remove all its words, for good."""
        request = Request("DELETE", f"/v1/sessions/{segment(key)}")
        return parse(models.EraseSessionAnswer, self._transport.send(request))

    def send_message(
        self, key: str, *, idempotency_key: str | None = None, **fields: Unpack[params.SendMessage]
    ) -> models.SendMessageAnswer:
        """Send a message or a slash command."""
        request = Request(
            "POST",
            f"/v1/sessions/{segment(key)}/messages",
            idempotency_key=idempotency_key,
            body=to_json(params.SendMessage, fields),
        )
        return parse(models.SendMessageAnswer, self._transport.send(request))

    def read_history(
        self, key: str, *, limit: int | None = None, offset: int | None = None, include_tools: bool | None = None
    ) -> models.ReadHistoryAnswer:
        """Read a sanitised page of the transcript."""
        request = Request(
            "GET",
            f"/v1/sessions/{segment(key)}/history",
            query={"limit": limit, "offset": offset, "includeTools": include_tools},
        )
        return parse(models.ReadHistoryAnswer, self._transport.send(request))

    def read_transcript(self, key: str) -> Iterator[str]:
        """Read the raw transcript as JSON Lines."""
        request = Request("GET", f"/v1/sessions/{segment(key)}/transcript")
        return self._transport.lines(request)

    def list_tools(self, key: str) -> models.ListToolsAnswer:
        """List the tools that its model is offered."""
        request = Request("GET", f"/v1/sessions/{segment(key)}/tools")
        return parse(models.ListToolsAnswer, self._transport.send(request))

    def list_agents(self, key: str) -> models.ListAgentsAnswer:
        """List the agents that it may spawn."""
        request = Request("GET", f"/v1/sessions/{segment(key)}/agents")
        return parse(models.ListAgentsAnswer, self._transport.send(request))

    def stop_session(self, key: str, *, idempotency_key: str | None = None) -> models.SessionControlAnswer:
        """Stop its turn and everything below it."""
        request = Request("POST", f"/v1/sessions/{segment(key)}/stop", idempotency_key=idempotency_key)
        return parse(models.SessionControlAnswer, self._transport.send(request))

    def reset_session(self, key: str, *, idempotency_key: str | None = None) -> models.SessionControlAnswer:
        """Stop it and start a fresh transcript."""
        request = Request("POST", f"/v1/sessions/{segment(key)}/reset", idempotency_key=idempotency_key)
        return parse(models.SessionControlAnswer, self._transport.send(request))

    def close_session(self, key: str, *, idempotency_key: str | None = None) -> models.SessionControlAnswer:
        """Stop it and free its key for a new tree."""
        request = Request("POST", f"/v1/sessions/{segment(key)}/close", idempotency_key=idempotency_key)
        return parse(models.SessionControlAnswer, self._transport.send(request))

    def place_legal_hold(self, key: str, **fields: Unpack[params.PlaceLegalHold]) -> models.Session:
        """Keep its tree from being erased."""
        request = Request("PUT", f"/v1/sessions/{segment(key)}/hold", body=to_json(params.PlaceLegalHold, fields))
        return parse(models.Session, self._transport.send(request))

    def release_legal_hold(self, key: str) -> models.Session:
        """Let its tree be erased again."""
        request = Request("DELETE", f"/v1/sessions/{segment(key)}/hold")
        return parse(models.Session, self._transport.send(request))

    def spawn(
        self, key: str, *, idempotency_key: str | None = None, **fields: Unpack[params.Spawn]
    ) -> models.SpawnAnswer:
        """Start a sub-agent."""
        request = Request(
            "POST",
            f"/v1/sessions/{segment(key)}/spawn",
            idempotency_key=idempotency_key,
            body=to_json(params.Spawn, fields),
        )
        return parse(models.SpawnAnswer, self._transport.send(request))

    def delegate(
        self,
        key: str,
        *,
        wait: float | None = None,
        idempotency_key: str | None = None,
        **fields: Unpack[params.Delegate],
    ) -> models.DelegateAnswer:
        """Start a batch of sub-agents."""
        request = Request(
            "POST",
            f"/v1/sessions/{segment(key)}/delegate",
            query={"wait": wait},
            idempotency_key=idempotency_key,
            body=to_json(params.Delegate, fields),
        )
        return parse(models.DelegateAnswer, self._transport.send(request))

    def get_delegation(
        self, id: str, *, wait: float | None = None, offset: int | None = None, limit: int | None = None
    ) -> models.Delegation:
        """Read a batch."""
        request = Request(
            "GET", f"/v1/delegations/{segment(id)}", query={"wait": wait, "offset": offset, "limit": limit}
        )
        return parse(models.Delegation, self._transport.send(request))

    def stop_delegation(
        self,
        id: str,
        *,
        wait: float | None = None,
        offset: int | None = None,
        limit: int | None = None,
        idempotency_key: str | None = None,
        **fields: Unpack[params.StopDelegation],
    ) -> models.Delegation:
        """Stop every run of a batch."""
        request = Request(
            "POST",
            f"/v1/delegations/{segment(id)}/stop",
            query={"wait": wait, "offset": offset, "limit": limit},
            idempotency_key=idempotency_key,
            body=to_json(params.StopDelegation, fields),
        )
        return parse(models.Delegation, self._transport.send(request))

    def retry_delegation(
        self,
        id: str,
        *,
        wait: float | None = None,
        idempotency_key: str | None = None,
        **fields: Unpack[params.RetryDelegation],
    ) -> models.DelegateAnswer:
        """Go on with the failed tasks of a batch, as a new batch."""
        request = Request(
            "POST",
            f"/v1/delegations/{segment(id)}/retry",
            query={"wait": wait},
            idempotency_key=idempotency_key,
            body=to_json(params.RetryDelegation, fields),
        )
        return parse(models.DelegateAnswer, self._transport.send(request))

    def list_subagents(self, key: str, *, abridged: bool | None = None) -> models.ListSubagentsAnswer:
        """List active and recent children."""
        request = Request("GET", f"/v1/sessions/{segment(key)}/subagents", query={"abridged": abridged})
        return parse(models.ListSubagentsAnswer, self._transport.send(request))

    def steer_subagent(
        self, key: str, target: str, *, idempotency_key: str | None = None, **fields: Unpack[params.SteerSubagent]
    ) -> models.SteerSubagentAnswer:
        """Steer a descendant."""
        request = Request(
            "POST",
            f"/v1/sessions/{segment(key)}/subagents/{segment(target)}/steer",
            idempotency_key=idempotency_key,
            body=to_json(params.SteerSubagent, fields),
        )
        return parse(models.SteerSubagentAnswer, self._transport.send(request))

    def stop_subagent(
        self, key: str, target: str, *, idempotency_key: str | None = None, **fields: Unpack[params.StopSubagent]
    ) -> models.ControlAnswer:
        """Stop a descendant, or all."""
        request = Request(
            "POST",
            f"/v1/sessions/{segment(key)}/subagents/{segment(target)}/stop",
            idempotency_key=idempotency_key,
            body=to_json(params.StopSubagent, fields),
        )
        return parse(models.ControlAnswer, self._transport.send(request))

    def pause_subagent(self, key: str, target: str, *, idempotency_key: str | None = None) -> models.ControlAnswer:
        """Pause a descendant at its next boundary."""
        request = Request(
            "POST", f"/v1/sessions/{segment(key)}/subagents/{segment(target)}/pause", idempotency_key=idempotency_key
        )
        return parse(models.ControlAnswer, self._transport.send(request))

    def resume_subagent(self, key: str, target: str, *, idempotency_key: str | None = None) -> models.ControlAnswer:
        """Resume a paused descendant."""
        request = Request(
            "POST", f"/v1/sessions/{segment(key)}/subagents/{segment(target)}/resume", idempotency_key=idempotency_key
        )
        return parse(models.ControlAnswer, self._transport.send(request))

    def list_runs(
        self,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        status: str | None = None,
        agent_id: str | None = None,
        requester_key: str | None = None,
        from_: datetime | None = None,
        to: datetime | None = None,
        metadata: Mapping[str, str] | None = None,
        include_archived: bool | None = None,
    ) -> models.ListRunsAnswer:
        """List sub-agent runs."""
        request = Request(
            "GET",
            "/v1/runs",
            query={
                "limit": limit,
                "cursor": cursor,
                "status": status,
                "agentId": agent_id,
                "requesterKey": requester_key,
                "from": from_,
                "to": to,
                "metadata": metadata,
                "includeArchived": include_archived,
            },
        )
        return parse(models.ListRunsAnswer, self._transport.send(request))

    def get_run(self, id: str, *, wait: float | None = None, at_seq: int | None = None) -> models.Run:
        """Read a run, wait for its end, or see it as it stood."""
        request = Request("GET", f"/v1/runs/{segment(id)}", query={"wait": wait, "atSeq": at_seq})
        return parse(models.Run, self._transport.send(request))

    def read_tree(
        self,
        key: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        at_seq: int | None = None,
        run_ids: str | None = None,
    ) -> models.ReadTreeAnswer:
        """List every run of a tree, top-level turns included."""
        request = Request(
            "GET",
            f"/v1/sessions/{segment(key)}/tree",
            query={"limit": limit, "cursor": cursor, "atSeq": at_seq, "runIds": run_ids},
        )
        return parse(models.ReadTreeAnswer, self._transport.send(request))

    def read_step_request(self, id: str, step: int | str) -> dict[str, Any]:
        """Rebuild what the model was sent at a step, counted from 1."""
        request = Request("GET", f"/v1/runs/{segment(id)}/steps/{segment(step)}/request")
        return parse(dict[str, Any], self._transport.send(request))

    def read_run_log(self, id: str, *, follow: bool | None = None) -> Iterator[str]:
        """Read the readable log."""
        request = Request("GET", f"/v1/runs/{segment(id)}/log", query={"follow": follow})
        return self._transport.lines(request)

    def retry_run(
        self, id: str, *, idempotency_key: str | None = None, **fields: Unpack[params.RetryRun]
    ) -> models.SpawnAnswer:
        """Go on with a run that did not complete, as a new run."""
        request = Request(
            "POST",
            f"/v1/runs/{segment(id)}/retry",
            idempotency_key=idempotency_key,
            body=to_json(params.RetryRun, fields),
        )
        return parse(models.SpawnAnswer, self._transport.send(request))

    def rerun(
        self, id: str, *, idempotency_key: str | None = None, **fields: Unpack[params.Rerun]
    ) -> models.SpawnAnswer:
        """Start a new run from the transcript as it stood at an event."""
        request = Request(
            "POST", f"/v1/runs/{segment(id)}/fork", idempotency_key=idempotency_key, body=to_json(params.Rerun, fields)
        )
        return parse(models.SpawnAnswer, self._transport.send(request))

    def read_announcements(
        self, key: str, *, after: int | None = None, limit: int | None = None, wait: float | None = None
    ) -> models.ReadAnnouncementsAnswer:
        """Read the inbox."""
        request = Request(
            "GET", f"/v1/sessions/{segment(key)}/announcements", query={"after": after, "limit": limit, "wait": wait}
        )
        return parse(models.ReadAnnouncementsAnswer, self._transport.send(request))

    def claim_announcement(
        self, key: str, *, idempotency_key: str | None = None, **fields: Unpack[params.ClaimAnnouncement]
    ) -> models.ClaimAnnouncementAnswer | None:
        """Claim the oldest undelivered announcement."""
        request = Request(
            "POST",
            f"/v1/sessions/{segment(key)}/announcements/claim",
            idempotency_key=idempotency_key,
            body=to_json(params.ClaimAnnouncement, fields),
        )
        return parse(models.ClaimAnnouncementAnswer | None, self._transport.send(request))

    def ack_announcement(
        self, key: str, id: str, *, idempotency_key: str | None = None, **fields: Unpack[params.AckAnnouncement]
    ) -> models.DeliveryAnswer:
        """Mark an announcement delivered."""
        request = Request(
            "POST",
            f"/v1/sessions/{segment(key)}/announcements/{segment(id)}/ack",
            idempotency_key=idempotency_key,
            body=to_json(params.AckAnnouncement, fields),
        )
        return parse(models.DeliveryAnswer, self._transport.send(request))

    def release_announcement(
        self, key: str, id: str, *, idempotency_key: str | None = None, **fields: Unpack[params.ReleaseAnnouncement]
    ) -> models.DeliveryAnswer:
        """Give up a claim."""
        request = Request(
            "POST",
            f"/v1/sessions/{segment(key)}/announcements/{segment(id)}/release",
            idempotency_key=idempotency_key,
            body=to_json(params.ReleaseAnnouncement, fields),
        )
        return parse(models.DeliveryAnswer, self._transport.send(request))

    def redeliver_announcement(
        self, key: str, id: str, *, idempotency_key: str | None = None, **fields: Unpack[params.RedeliverAnnouncement]
    ) -> models.DeliveryAnswer:
        """Deliver an announcement again."""
        request = Request(
            "POST",
            f"/v1/sessions/{segment(key)}/announcements/{segment(id)}/redeliver",
            idempotency_key=idempotency_key,
            body=to_json(params.RedeliverAnnouncement, fields),
        )
        return parse(models.DeliveryAnswer, self._transport.send(request))

    def read_replies(
        self, key: str, *, after: int | None = None, limit: int | None = None, wait: float | None = None
    ) -> models.ReadRepliesAnswer:
        """Read what a person should see."""
        request = Request(
            "GET", f"/v1/sessions/{segment(key)}/replies", query={"after": after, "limit": limit, "wait": wait}
        )
        return parse(models.ReadRepliesAnswer, self._transport.send(request))

    def redeliver_reply(self, key: str, id: str, *, idempotency_key: str | None = None) -> models.DeliveryAnswer:
        """Post a reply again, after its delivery failed."""
        request = Request(
            "POST", f"/v1/sessions/{segment(key)}/replies/{segment(id)}/redeliver", idempotency_key=idempotency_key
        )
        return parse(models.DeliveryAnswer, self._transport.send(request))

    def read_tool_calls(
        self, key: str, *, after: int | None = None, limit: int | None = None, wait: float | None = None
    ) -> models.ReadToolCallsAnswer:
        """Read the open calls to your own tools."""
        request = Request(
            "GET", f"/v1/sessions/{segment(key)}/tool-calls", query={"after": after, "limit": limit, "wait": wait}
        )
        return parse(models.ReadToolCallsAnswer, self._transport.send(request))

    def answer_tool_call(
        self, id: str, *, idempotency_key: str | None = None, **fields: Unpack[params.AnswerToolCall]
    ) -> models.ResolutionAnswer:
        """Answer a call to one of your own tools."""
        request = Request(
            "POST",
            f"/v1/tool-calls/{segment(id)}/result",
            idempotency_key=idempotency_key,
            body=to_json(params.AnswerToolCall, fields),
        )
        return parse(models.ResolutionAnswer, self._transport.send(request))

    def list_approvals(self, *, limit: int | None = None, cursor: str | None = None) -> models.ListApprovalsAnswer:
        """List open approvals."""
        request = Request("GET", "/v1/approvals", query={"limit": limit, "cursor": cursor})
        return parse(models.ListApprovalsAnswer, self._transport.send(request))

    def answer_approval(
        self, id: str, *, idempotency_key: str | None = None, **fields: Unpack[params.AnswerApproval]
    ) -> models.ResolutionAnswer:
        """Grant or deny an approval."""
        request = Request(
            "POST",
            f"/v1/approvals/{segment(id)}",
            idempotency_key=idempotency_key,
            body=to_json(params.AnswerApproval, fields),
        )
        return parse(models.ResolutionAnswer, self._transport.send(request))

    def upload_file(self, content: Upload, *, name: str, idempotency_key: str | None = None) -> models.File:
        """Upload a file: the body is its bytes."""
        request = Request("POST", "/v1/files", query={"name": name}, idempotency_key=idempotency_key, upload=content)
        return parse(models.File, self._transport.send(request))

    def get_file(self, id: str) -> models.File:
        """Read a file’s name, size and hash."""
        request = Request("GET", f"/v1/files/{segment(id)}")
        return parse(models.File, self._transport.send(request))

    def delete_file(self, id: str) -> models.DeleteFileAnswer:
        """Remove a file’s id. Bytes that a tree refers to stay."""
        request = Request("DELETE", f"/v1/files/{segment(id)}")
        return parse(models.DeleteFileAnswer, self._transport.send(request))

    def download_file(self, id: str) -> Iterator[bytes]:
        """Download a file."""
        request = Request("GET", f"/v1/files/{segment(id)}/content")
        return self._transport.chunks(request)

    def download_image(self, key: str, sha256: str) -> Iterator[bytes]:
        """Download an image that an event of the tree names."""
        request = Request("GET", f"/v1/sessions/{segment(key)}/images/{segment(sha256)}")
        return self._transport.chunks(request)

    def set_schedule(self, key: str, name: str, **fields: Unpack[params.SetSchedule]) -> models.Schedule:
        """Create, change or resume a schedule."""
        request = Request(
            "PUT", f"/v1/sessions/{segment(key)}/schedules/{segment(name)}", body=to_json(params.SetSchedule, fields)
        )
        return parse(models.Schedule, self._transport.send(request))

    def get_schedule(self, key: str, name: str) -> models.Schedule:
        """Read a schedule."""
        request = Request("GET", f"/v1/sessions/{segment(key)}/schedules/{segment(name)}")
        return parse(models.Schedule, self._transport.send(request))

    def delete_schedule(self, key: str, name: str) -> models.DeleteScheduleAnswer:
        """Remove a schedule. Its runs go on."""
        request = Request("DELETE", f"/v1/sessions/{segment(key)}/schedules/{segment(name)}")
        return parse(models.DeleteScheduleAnswer, self._transport.send(request))

    def list_schedules(self, key: str) -> models.ListSchedulesAnswer:
        """List a session's schedules."""
        request = Request("GET", f"/v1/sessions/{segment(key)}/schedules")
        return parse(models.ListSchedulesAnswer, self._transport.send(request))

    def find_ids(self, *, prefix: str) -> models.FindIdsAnswer:
        """Find the runs, sessions, batches and files whose id starts with a prefix."""
        request = Request("GET", "/v1/ids", query={"prefix": prefix})
        return parse(models.FindIdsAnswer, self._transport.send(request))

    def list_models(self, *, agent_id: str | None = None, name: str | None = None) -> models.ListModelsAnswer:
        """List the models that an agent may be given, or check the name of one."""
        request = Request("GET", "/v1/models", query={"agentId": agent_id, "name": name})
        return parse(models.ListModelsAnswer, self._transport.send(request))

    def read_events(
        self,
        key: str,
        *,
        after: int | None = None,
        limit: int | None = None,
        wait: float | None = None,
        deltas: bool | None = None,
    ) -> models.ReadEventsAnswer:
        """Read a tree’s events, as JSON or with Accept: text/event-stream."""
        request = Request(
            "GET",
            f"/v1/sessions/{segment(key)}/events",
            query={"after": after, "limit": limit, "wait": wait, "deltas": deltas},
        )
        return parse(models.ReadEventsAnswer, self._transport.send(request))

    def read_run_events(
        self, id: str, *, after: int | None = None, limit: int | None = None, wait: float | None = None
    ) -> models.ReadRunEventsAnswer:
        """Read one run’s events."""
        request = Request("GET", f"/v1/runs/{segment(id)}/events", query={"after": after, "limit": limit, "wait": wait})
        return parse(models.ReadRunEventsAnswer, self._transport.send(request))

    def search_events(
        self,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        type: str | None = None,
        agent_id: str | None = None,
        actor: str | None = None,
        from_: datetime | None = None,
        to: datetime | None = None,
    ) -> models.SearchEventsAnswer:
        """Search the events of all trees."""
        request = Request(
            "GET",
            "/v1/events",
            query={
                "limit": limit,
                "cursor": cursor,
                "type": type,
                "agentId": agent_id,
                "actor": actor,
                "from": from_,
                "to": to,
            },
        )
        return parse(models.SearchEventsAnswer, self._transport.send(request))

    def export_audit(self, *, session_key: str | None = None, files: bool | None = None) -> Iterator[str]:
        """Export events as JSON Lines."""
        request = Request("GET", "/v1/audit/export", query={"sessionKey": session_key, "files": files})
        return self._transport.lines(request)

    def verify_audit(self, *, session_key: str | None = None) -> models.VerifyAuditAnswer:
        """Check the hash chains."""
        request = Request("GET", "/v1/audit/verify", query={"sessionKey": session_key})
        return parse(models.VerifyAuditAnswer, self._transport.send(request))

    def checkpoint_audit(self, *, session_key: str | None = None) -> models.CheckpointAuditAnswer:
        """Read the head of each tree."""
        request = Request("GET", "/v1/audit/checkpoint", query={"sessionKey": session_key})
        return parse(models.CheckpointAuditAnswer, self._transport.send(request))

    def read_usage(
        self,
        *,
        group_by: str | None = None,
        from_: date | datetime | None = None,
        to: date | datetime | None = None,
        tenant: str | None = None,
    ) -> models.ReadUsageAnswer:
        """Add up tokens and cost."""
        request = Request("GET", "/v1/usage", query={"groupBy": group_by, "from": from_, "to": to, "tenant": tenant})
        return parse(models.ReadUsageAnswer, self._transport.send(request))

    def issue_key(
        self, *, idempotency_key: str | None = None, **fields: Unpack[params.IssueKey]
    ) -> models.IssueKeyAnswer:
        """Issue a key, and make its tenant if that is new."""
        request = Request(
            "POST",
            "/v1/admin/keys",
            idempotency_key=idempotency_key,
            repeatable=False,
            body=to_json(params.IssueKey, fields),
        )
        return parse(models.IssueKeyAnswer, self._transport.send(request))

    def list_keys(self, *, tenant: str | None = None) -> models.ListKeysAnswer:
        """List the keys that were issued."""
        request = Request("GET", "/v1/admin/keys", query={"tenant": tenant})
        return parse(models.ListKeysAnswer, self._transport.send(request))

    def revoke_key(self, key_id: str) -> models.Key:
        """Revoke a key, and end its open requests."""
        request = Request("DELETE", f"/v1/admin/keys/{segment(key_id)}")
        return parse(models.Key, self._transport.send(request))

    def list_tenants(self) -> models.ListTenantsAnswer:
        """List tenants and their settings."""
        request = Request("GET", "/v1/admin/tenants")
        return parse(models.ListTenantsAnswer, self._transport.send(request))

    def get_tenant(self, name: str) -> models.Tenant:
        """Read a tenant's settings."""
        request = Request("GET", f"/v1/admin/tenants/{segment(name)}")
        return parse(models.Tenant, self._transport.send(request))

    def set_tenant(self, name: str, **fields: Unpack[params.SetTenant]) -> models.Tenant:
        """Replace a tenant's settings."""
        request = Request("PUT", f"/v1/admin/tenants/{segment(name)}", body=to_json(params.SetTenant, fields))
        return parse(models.Tenant, self._transport.send(request))

    def read_admin_events(self, *, after: int | None = None, limit: int | None = None) -> models.ReadAdminEventsAnswer:
        """Read who changed which key or tenant, and when."""
        request = Request("GET", "/v1/admin/events", query={"after": after, "limit": limit})
        return parse(models.ReadAdminEventsAnswer, self._transport.send(request))

    def who_am_i(self) -> models.WhoAmIAnswer:
        """Describe the key in use."""
        request = Request("GET", "/v1/me")
        return parse(models.WhoAmIAnswer, self._transport.send(request))

    def get_spawning(self) -> models.GetSpawningAnswer:
        """Read the spawn pause."""
        request = Request("GET", "/v1/admin/spawning")
        return parse(models.GetSpawningAnswer, self._transport.send(request))

    def set_spawning(self, **fields: Unpack[params.SetSpawning]) -> models.SetSpawningAnswer:
        """Pause or resume spawning, for the whole deployment."""
        request = Request("PUT", "/v1/admin/spawning", body=to_json(params.SetSpawning, fields))
        return parse(models.SetSpawningAnswer, self._transport.send(request))

    def list_workers(self) -> models.ListWorkersAnswer:
        """List live workers, their runs and the queues."""
        request = Request("GET", "/v1/admin/workers")
        return parse(models.ListWorkersAnswer, self._transport.send(request))
