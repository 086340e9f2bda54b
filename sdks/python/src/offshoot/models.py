# Generated from the OpenAPI document by `npm run python:generate`. Do not edit.
"""What the server sends."""

from datetime import datetime
from typing import Any, Literal

from offshoot._wire import Model


class Activity(Model):
    api_calls: int
    current_tool: str | None
    seconds_since_progress: float | None
    accepting_steer: bool
    stalling: bool


class Actor(Model):
    type: Literal["key", "agent", "system"] | str
    id: str


class Failure(Model):
    code: str
    message: str


class Usage(Model):
    input: float
    output: float
    total: float
    cache_read: float
    cache_write: float
    cost_usd: float | None
    estimated: bool | None = None


class ProviderWait(Model):
    reason: Literal["outage", "rate_limit", "turn"] | str
    message: str
    next_try_at: datetime
    """The earliest. From then on it goes when the provider has room for it. """
    gives_up_at: datetime | None
    """`null` while it only waits for its turn. """


class File(Model):
    file_id: str
    name: str
    size: int
    sha256: str
    media_type: str


class TimeoutReport(Model):
    seconds: float
    after_seconds: float
    phase: Literal["before_first_llm_call", "after_llm_calls"] | str
    diagnosis: str | None


class StallReport(Model):
    quiet_seconds: float
    threshold_seconds: float
    phase: Literal["idle", "in_tool"] | str
    grace_seconds: float


class WorktreeReport(Model):
    path: str
    branch: str
    commits: float
    dirty: bool
    pruned: bool
    inspection_failed: bool | None = None
    note: str | None = None


class Run(Model):
    run_id: str
    session_key: str
    session_id: str
    tree_id: str
    requester_key: str | None
    delegation_id: str | None
    retry_of: str | None
    """The run whose task this one goes on with. """
    schedule: str | None
    """The name of the schedule that spawned it. """
    retried_by: str | None
    task_index: int | None
    depth: int
    role: Literal["main", "orchestrator", "leaf"] | str
    agent_id: str
    task: str
    task_name: str | None
    label: str | None
    metadata: dict[str, str]
    model: str
    """The one that gave its latest reply, which may be a fallback. """
    cleanup: Literal["keep", "delete"] | str
    status: (
        Literal[
            "queued",
            "running",
            "waiting",
            "paused",
            "completed",
            "failed",
            "timed_out",
            "interrupted",
            "stalled",
            "unknown",
        ]
        | str
    )
    exit_reason: (
        Literal[
            "completed",
            "max_iterations",
            "error",
            "stopped",
            "cancelled",
            "budget",
            "timeout",
            "stalled",
            "worker_lost",
            "output_limit",
            "repeated_failure",
        ]
        | str
        | None
    )
    result: str | None
    partial_result: str | None
    error: Failure | None
    missed_steers: list[str]
    api_calls: int
    usage: Usage
    tree_usage: Usage
    """Its own usage and that of all its descendants. """
    activity: Activity | None
    pending: Literal["pause", "stop"] | str | None
    """What was asked of it, and waits for the call in progress. """
    waiting_for: Literal["children", "approval", "tool_call", "provider"] | str | None
    """Set while it is `waiting`. """
    provider_wait: ProviderWait | None
    """Set while it is `waiting` for a model provider. """
    files_touched: list[str]
    files: list[File]
    """What it attached with attach_file. """
    timeout: TimeoutReport | None
    stall: StallReport | None
    worktree: WorktreeReport | None
    output: Any
    """The value that fitted `outputSchema`. """
    harness_session_id: str | None
    """Of an ACP run: pass it as `resumeSessionId`. """
    warnings: list[str]
    stats_line: str | None
    transcript_url: str
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None
    archived_at: datetime | None


class Announcement(Model):
    id: str
    seq: int
    created_at: datetime
    delivery: Literal["pending", "delivered", "failed"] | str
    attempts: int
    """Failed posts to its channel. """
    last_error: str | None
    delegation_id: str | None = None
    results: list[Run]
    text: str


class Route(Model):
    channel: str
    to: str | None = None
    account_id: str | None = None
    thread_id: str | None = None


class PostedRun(Model):
    run_id: str
    session_key: str
    session_id: str
    tree_id: str
    requester_key: str | None
    delegation_id: str | None
    retry_of: str | None
    """The run whose task this one goes on with. """
    schedule: str | None
    """The name of the schedule that spawned it. """
    retried_by: str | None
    task_index: int | None
    depth: int
    role: Literal["main", "orchestrator", "leaf"] | str
    agent_id: str
    task: str
    task_name: str | None
    label: str | None
    metadata: dict[str, str]
    model: str
    """The one that gave its latest reply, which may be a fallback. """
    cleanup: Literal["keep", "delete"] | str
    status: (
        Literal[
            "queued",
            "running",
            "waiting",
            "paused",
            "completed",
            "failed",
            "timed_out",
            "interrupted",
            "stalled",
            "unknown",
        ]
        | str
    )
    exit_reason: (
        Literal[
            "completed",
            "max_iterations",
            "error",
            "stopped",
            "cancelled",
            "budget",
            "timeout",
            "stalled",
            "worker_lost",
            "output_limit",
            "repeated_failure",
        ]
        | str
        | None
    )
    result: str | None
    partial_result: str | None
    error: Failure | None
    missed_steers: list[str]
    api_calls: int
    usage: Usage
    tree_usage: Usage
    """Its own usage and that of all its descendants. """
    activity: Activity | None
    pending: Literal["pause", "stop"] | str | None
    """What was asked of it, and waits for the call in progress. """
    waiting_for: Literal["children", "approval", "tool_call", "provider"] | str | None
    """Set while it is `waiting`. """
    provider_wait: ProviderWait | None
    """Set while it is `waiting` for a model provider. """
    files_touched: list[str]
    files: list[File]
    """What it attached with attach_file. """
    timeout: TimeoutReport | None
    stall: StallReport | None
    worktree: WorktreeReport | None
    output: Any
    """The value that fitted `outputSchema`. """
    harness_session_id: str | None
    """Of an ACP run: pass it as `resumeSessionId`. """
    warnings: list[str]
    stats_line: str | None
    transcript_url: str
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None
    archived_at: datetime | None
    url: str | None = None
    """The path of the whole run. """


class RunLink(Model):
    run_id: str
    status: (
        Literal[
            "queued",
            "running",
            "waiting",
            "paused",
            "completed",
            "failed",
            "timed_out",
            "interrupted",
            "stalled",
            "unknown",
        ]
        | str
    )
    url: str
    """The path of the whole run. """


class PostedAnnouncement(Model):
    id: str
    seq: int
    created_at: datetime
    delivery: Literal["pending", "delivered", "failed"] | str
    attempts: int
    """Failed posts to its channel. """
    last_error: str | None
    delegation_id: str | None = None
    results: list[PostedRun | RunLink]
    text: str
    truncated: bool | None = None
    """It was over 256 KiB: its results are cut, or are only links. """
    url: str | None = None
    """The path of the batch, when even the links were too many. """


class AnnouncementWebhook(Model):
    type: Literal["announcement"]
    tenant: str
    session_key: str
    metadata: dict[str, str]
    """The session's. """
    route: Route
    data: PostedAnnouncement


class Approval(Model):
    id: str
    seq: int
    created_at: datetime
    session_key: str
    run_id: str
    command: str
    folder: str | None
    """Where the command would start. `null` if the first release asked. """
    reason: str
    expires_at: datetime


class ApprovalWebhook(Model):
    type: Literal["approval"]
    tenant: str
    session_key: str
    metadata: dict[str, str]
    """The session's. """
    route: Route
    data: Approval


class Budget(Model):
    tokens: int | None = None
    cost_usd: float | None = None
    runs: int | None = None
    seconds: float | None = None
    """A run's wall time from its start. A session cannot have it. """


class ControlAnswer(Model):
    status: Literal["accepted"]
    run_ids: list[str]


class DelegateAnswer(Model):
    status: Literal["dispatched"]
    delegation_id: str
    run_ids: list[str]
    logs: list[str]
    warnings: list[str]
    results: list[Run] | None = None
    """In task order, when the batch ended within `wait`. """


class Delegation(Model):
    delegation_id: str
    requester_key: str
    status: Literal["running", "ended"] | str
    counts: dict[str, int]
    """`total`, and the runs in each status. """
    results: list[Run]
    next_offset: int | None = None
    """With `limit`, while there are more results. """
    created_at: datetime
    ended_at: datetime | None


class DeliveryAnswer(Model):
    id: str
    delivery: Literal["pending", "delivered", "failed"] | str


class Delta(Model):
    run_id: str
    step: int
    kind: Literal["text", "thinking"] | str
    text: str
    offset: int
    """Where it goes in the text of that kind. 0 starts again, as a retry does. """


class Erasure(Model):
    tree_id: str
    session_key: str
    reason: Literal["request", "retention"] | str
    erased_at: datetime
    erased_by: Actor
    completed_at: datetime | None
    """When the last of its words left the database. """


class Event(Model):
    tenant: str
    tree_id: str
    seq: int
    type: str
    version: int
    at: datetime
    session_key: str
    run_id: str | None
    actor: Actor
    data: dict[str, Any]
    data_hash: str
    prev_hash: str | None
    hash: str


class IdMatch(Model):
    kind: Literal["run", "session", "delegation", "file"] | str
    id: str


class Key(Model):
    key_id: str
    name: str
    tenant: str
    role: Literal["client", "auditor", "admin"] | str
    agents: list[str] | None
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


class Problem(Model):
    type: str
    title: str
    status: int
    code: str
    detail: str


class Reply(Model):
    id: str
    seq: int
    created_at: datetime
    delivery: Literal["pending", "delivered", "failed"] | str
    attempts: int
    """Failed posts to its channel. """
    last_error: str | None
    run_id: str | None
    text: str
    files: list[File] | None = None
    route: Route | None


class ReplyWebhook(Model):
    type: Literal["reply"]
    tenant: str
    session_key: str
    metadata: dict[str, str]
    """The session's. """
    route: Route
    data: Reply


class ResolutionAnswer(Model):
    id: str
    run_id: str
    resolution: str


class Schedule(Model):
    cron: str | None
    at: str | None
    timezone: str
    spawn: dict[str, Any]
    missed: Literal["once", "skip", "all"] | str
    overlap: Literal["allow", "skip", "wait", "replace"] | str
    daylight_saving: Literal["once", "exact"] | str
    name: str
    status: Literal["active", "paused", "done"] | str
    next_run_at: datetime | None
    paused_reason: str | None
    failures: int
    """In a row. """
    last_run_id: str | None


class SessionFanOut(Model):
    concurrency: int


class ToolDefinition(Model):
    name: str
    description: str
    input_schema: dict[str, Any]


class SessionLegalHold(Model):
    """On a top-level session whose tree may not be erased."""

    reason: str
    placed_at: datetime
    placed_by: Actor


class Session(Model):
    session_key: str
    session_id: str
    kind: Literal["hosted", "external", "subagent"] | str
    tree_id: str
    agent_id: str
    requester_key: str | None
    depth: int
    model: str | None
    instructions: str | None
    route: Route | None
    metadata: dict[str, str]
    budget: Budget | None
    fan_out: SessionFanOut | None
    tools: list[ToolDefinition]
    active_run_id: str | None
    active_descendants: int
    total_descendants: int
    usage: Usage
    tree_usage: Usage
    transcript_name: str
    created_at: datetime
    archived_at: datetime | None
    closed_at: datetime | None
    legal_hold: SessionLegalHold | None = None
    """On a top-level session whose tree may not be erased. """


class SessionControlAnswer(Model):
    session_key: str
    stopped: int
    """How many runs it ended. """


class SpawnAnswer(Model):
    status: Literal["accepted"]
    run_id: str
    child_session_key: str
    resolved_model: str
    resolved_provider: str
    thread_id: str | None = None
    warnings: list[str]


class TenantBudget(Model):
    tokens: int | None = None
    cost_usd: float | None = None
    runs: int | None = None
    seconds: float | None = None
    """A run's wall time from its start. A session cannot have it. """
    period: Literal["day", "month"] | str
    """A calendar day or month, in UTC. """


class Tenant(Model):
    name: str
    budget: TenantBudget | None = None
    max_concurrent: int | None = None
    """Its sub-agents that may run at once. """
    weight: float | None = None
    """Its share of a full lane. 1 by default. """
    requests_per_minute: int | None = None
    """For all its keys and all pods together. """
    models: list[str] | None = None
    """Each is `provider/id`, or a prefix and `*`. """
    channels: list[str] | None = None
    roots: list[str] | None = None
    """Folders inside `tools.fs.roots` or an agent's workspace. """
    retention_days: float | None = None
    legal_hold: bool | None = None
    """Nothing of the tenant is erased. It stays until it is set to false. """


class ToolCall(Model):
    id: str
    seq: int
    created_at: datetime
    run_id: str
    name: str
    input: Any
    expires_at: datetime


class ToolCallWebhook(Model):
    type: Literal["tool_call"]
    tenant: str
    session_key: str
    metadata: dict[str, str]
    """The session's. """
    route: Route
    data: ToolCall


class CreateSessionAnswer(Model):
    session_key: str
    session_id: str
    kind: Literal["hosted", "external", "subagent"] | str
    warnings: list[str] | None = None
    """Names the settings asked for that have no effect. """


class ListSessionsAnswer(Model):
    sessions: list[Session]
    next_cursor: str | None


class EraseSessionAnswer(Model):
    complete: bool
    erasures: list[Erasure]
    """One for each tree that had the key, oldest first. """


class SendMessageAnswer(Model):
    session_key: str
    run_id: str | None = None
    text: str | None = None
    """The answer to a slash command. """


class ReadHistoryAnswerMessage(Model):
    role: Literal["user", "assistant", "tool"] | str
    text: str


class ReadHistoryAnswer(Model):
    messages: list[ReadHistoryAnswerMessage]
    next_offset: int | None = None


class ListToolsAnswer(Model):
    tools: list[str]


class ListAgentsAnswerAgent(Model):
    id: str
    name: str | None
    model: str
    runtime: Literal["subagent", "acp"] | str


class ListAgentsAnswer(Model):
    agents: list[ListAgentsAnswerAgent]


class ListSubagentsAnswer(Model):
    runs: list[Run]
    block: str


class SteerSubagentAnswer(Model):
    status: Literal["queued"]
    steer_id: str
    run_id: str


class ListRunsAnswer(Model):
    runs: list[Run]
    next_cursor: str | None


class ReadTreeAnswer(Model):
    runs: list[Run]
    next_cursor: str | None
    seq: int
    """Follow the events after this to stay current. """


class ReadAnnouncementsAnswer(Model):
    announcements: list[Announcement]
    next_after: int
    has_more: bool


class ClaimAnnouncementAnswer(Model):
    announcement: Announcement
    claim_token: str
    lease_expires_at: datetime


class ReadRepliesAnswer(Model):
    replies: list[Reply]
    next_after: int
    has_more: bool


class ReadToolCallsAnswer(Model):
    tool_calls: list[ToolCall]
    next_after: int
    has_more: bool


class ListApprovalsAnswer(Model):
    approvals: list[Approval]
    next_cursor: str | None


class DeleteFileAnswer(Model):
    file_id: str
    deleted: Literal[True]


class DeleteScheduleAnswer(Model):
    name: str


class ListSchedulesAnswer(Model):
    schedules: list[Schedule]


class FindIdsAnswer(Model):
    matches: list[IdMatch]
    """At most ten of each kind. """


class ListModelsAnswer(Model):
    models: list[str]
    """Each is `provider/id`, or ends in `*` where any id is taken. """


class ReadEventsAnswer(Model):
    events: list[Event]
    next_after: int
    has_more: bool


class ReadRunEventsAnswer(Model):
    events: list[Event]
    next_after: int
    has_more: bool


class SearchEventsAnswer(Model):
    events: list[Event]
    next_cursor: str | None


class VerifyAuditAnswerBroken(Model):
    tree_id: str
    seq: int
    reason: str


class VerifyAuditAnswerErasures(Model):
    """How many of the trees are erased, if any is."""

    complete: int
    unfinished: int
    """Some of their events still have data. """


class VerifyAuditAnswer(Model):
    ok: bool
    trees: int
    events: int
    broken: VerifyAuditAnswerBroken | None
    erasures: VerifyAuditAnswerErasures | None = None
    """How many of the trees are erased, if any is. """


class CheckpointAuditAnswerHead(Model):
    tenant: str
    tree_id: str
    session_key: str
    seq: int
    hash: str


class CheckpointAuditAnswerScope(Model):
    """In a signed checkpoint: what narrowed it. It is empty for the whole log."""

    tenant: str | None = None
    tree_id: str | None = None
    session: str | None = None
    agent_ids: list[str] | None = None


class CheckpointAuditAnswerSignature(Model):
    algorithm: Literal["Ed25519"]
    key_id: str
    """The hex SHA-256 of the public key, in DER. """
    value: str
    """Base64. It covers the RFC 8785 form of all the other fields. """


class CheckpointAuditAnswer(Model):
    at: datetime
    heads: list[CheckpointAuditAnswerHead]
    scope: CheckpointAuditAnswerScope | None = None
    """In a signed checkpoint: what narrowed it. It is empty for the whole log. """
    signature: CheckpointAuditAnswerSignature | None = None


class ReadUsageAnswerRow(Model):
    usage: Usage


class ReadUsageAnswer(Model):
    rows: list[ReadUsageAnswerRow]


class IssueKeyAnswer(Model):
    key_id: str
    name: str
    tenant: str
    role: Literal["client", "auditor", "admin"] | str
    agents: list[str] | None
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None
    key: str
    """Shown only here. """


class ListKeysAnswer(Model):
    keys: list[Key]


class ListTenantsAnswer(Model):
    tenants: list[Tenant]


class ReadAdminEventsAnswerEvent(Model):
    seq: int
    at: datetime
    actor: str
    """The name of the operator's key. """
    type: str
    """`key.issued`, `key.revoked` or `tenant.configured`. """
    data: dict[str, Any]


class ReadAdminEventsAnswer(Model):
    events: list[ReadAdminEventsAnswerEvent]
    next_after: int
    has_more: bool


class WhoAmIAnswer(Model):
    name: str
    tenant: str
    role: Literal["client", "auditor", "admin"] | str
    operator: bool
    """It may manage keys and tenants. """
    default_agent_id: str
    default_model: str
    test_mode: bool
    """The default model is `offline/scripted`. """


class GetSpawningAnswer(Model):
    paused: bool


class SetSpawningAnswer(Model):
    paused: bool


class ListWorkersAnswerWorker(Model):
    id: str
    started_at: datetime
    lease_expires_at: datetime
    runs: list[str]


class ListWorkersAnswerQueue(Model):
    queue: Literal["subagent", "main", "announce"] | str
    running: int
    backlog: int
    oldest_seconds: float


class ListWorkersAnswer(Model):
    workers: list[ListWorkersAnswerWorker]
    lane_size: int
    queues: list[ListWorkersAnswerQueue]


Webhook = AnnouncementWebhook | ReplyWebhook | ToolCallWebhook | ApprovalWebhook
