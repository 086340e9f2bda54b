# Generated from the OpenAPI document by `npm run python:generate`. Do not edit.
"""What the server is sent, as plain dicts."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

from pydantic import with_config
from typing_extensions import Required, TypedDict

from offshoot._wire import SENT


@with_config(SENT)
class Budget(TypedDict, total=False):
    tokens: int
    cost_usd: float
    runs: int
    seconds: float
    """A run's wall time from its start. A session cannot have it. """


@with_config(SENT)
class CallerTool(TypedDict, total=False):
    name: Required[str]
    description: Required[str]
    input_schema: Required[Mapping[str, Any]]


@with_config(SENT)
class FanOut(TypedDict, total=False):
    concurrency: Required[int]


@with_config(SENT)
class Route(TypedDict, total=False):
    channel: Required[str]
    to: str
    account_id: str
    thread_id: str


@with_config(SENT)
class Task(TypedDict, total=False):
    goal: Required[str]
    """What to achieve. """
    context: str
    """Every fact, path and constraint it needs: it knows nothing else. """
    role: Literal["leaf", "orchestrator"]
    """An orchestrator may delegate in turn. """
    max_iterations: int
    """The most tool rounds that it may use. """
    metadata: Mapping[str, str]
    """String pairs, inherited by descendants, echoed on runs and filterable. """
    attachments: Sequence[str]
    """Ids of uploaded files, to put under attachments/ in its folder. """
    agent_id: str
    """Run it as another configured agent. """
    cwd: str
    """Its working folder, inside the workspace. """
    label: str
    """A short title for people. """
    model: str
    """provider/id. An unknown one falls back, with a warning. """
    thinking: Literal["off", "minimal", "low", "medium", "high", "xhigh"]
    """How much the model reasons before it answers. """
    tools: Sequence[str]
    """Narrow the child to these tools. """
    output_schema: Mapping[str, Any]
    """A JSON Schema that the final reply must fit. """
    budget: Budget
    """Limits for the child and all its descendants. """


@with_config(SENT)
class CreateSession(TypedDict, total=False):
    agent_id: str
    name: str
    kind: Literal["hosted", "external"]
    """`hosted` by default. """
    route: Route
    model: str
    instructions: str
    """For a hosted session's own model. No child sees them. """
    metadata: Mapping[str, str]
    """String pairs, inherited by descendants, echoed on runs and filterable. """
    budget: Budget
    fan_out: FanOut
    tools: Sequence[CallerTool]
    """Your own tools, which its descendants may call. """


@with_config(SENT)
class UpdateSession(TypedDict, total=False):
    """Each field that is given replaces its old value whole, and `null` removes it."""

    route: Route | None
    model: str | None
    instructions: str | None
    metadata: Mapping[str, str]
    """String pairs, inherited by descendants, echoed on runs and filterable. """
    budget: Budget | None
    fan_out: FanOut | None
    tools: Sequence[CallerTool]
    """Your own tools, which its descendants may call. """


@with_config(SENT)
class SendMessage(TypedDict, total=False):
    text: Required[str]
    route: Route
    attachments: Sequence[str]
    """Ids of uploaded files, to put under attachments/ in its folder. """
    literal: bool
    """It is for the model, even if it starts with `/`. """


@with_config(SENT)
class PlaceLegalHold(TypedDict, total=False):
    reason: Required[str]


@with_config(SENT)
class Spawn(TypedDict, total=False):
    task: Required[str]
    """What to do, with every fact, path and constraint: the child knows nothing else. """
    task_name: str
    """A handle to target the child by, such as pricing_review. """
    runtime: Literal["subagent", "acp"]
    """"acp" runs the outside harness named by agentId. """
    resume_session_id: str
    """ACP only: a harness session to go on with. """
    stream_to: Literal["parent"]
    """ACP only: show the harness's progress to the requester. """
    thread: bool
    """Bind the child to a new thread on the channel. """
    mode: Literal["run", "session"]
    """"session" keeps it in its thread for follow-ups. """
    cleanup: Literal["keep", "delete"]
    """"delete" archives it as soon as it has reported. """
    sandbox: Literal["inherit", "require"]
    """"require" refuses unless the child is sandboxed. """
    context: Literal["isolated", "fork"]
    """"fork" starts it from a copy of this conversation. Costly: prefer a complete task. """
    announce: bool
    """false keeps its result out of the inbox. """
    metadata: Mapping[str, str]
    """String pairs, inherited by descendants, echoed on runs and filterable. """
    attachments: Sequence[str]
    """Ids of uploaded files, to put under attachments/ in its folder. """
    agent_id: str
    """Run it as another configured agent. """
    cwd: str
    """Its working folder, inside the workspace. """
    label: str
    """A short title for people. """
    model: str
    """provider/id. An unknown one falls back, with a warning. """
    thinking: Literal["off", "minimal", "low", "medium", "high", "xhigh"]
    """How much the model reasons before it answers. """
    tools: Sequence[str]
    """Narrow the child to these tools. """
    output_schema: Mapping[str, Any]
    """A JSON Schema that the final reply must fit. """
    budget: Budget
    """Limits for the child and all its descendants. """


@with_config(SENT)
class Delegate(TypedDict, total=False):
    goal: str
    """What to achieve. """
    context: str
    """Every fact, path and constraint it needs: it knows nothing else. """
    role: Literal["leaf", "orchestrator"]
    """An orchestrator may delegate in turn. """
    max_iterations: int
    """The most tool rounds that it may use. """
    metadata: Mapping[str, str]
    """String pairs, inherited by descendants, echoed on runs and filterable. """
    attachments: Sequence[str]
    """Ids of uploaded files, to put under attachments/ in its folder. """
    agent_id: str
    """Run it as another configured agent. """
    cwd: str
    """Its working folder, inside the workspace. """
    label: str
    """A short title for people. """
    model: str
    """provider/id. An unknown one falls back, with a warning. """
    thinking: Literal["off", "minimal", "low", "medium", "high", "xhigh"]
    """How much the model reasons before it answers. """
    tools: Sequence[str]
    """Narrow the child to these tools. """
    output_schema: Mapping[str, Any]
    """A JSON Schema that the final reply must fit. """
    budget: Budget
    """Limits for the child and all its descendants. """
    tasks: Sequence[Task]
    """A batch. Other fields are then defaults for each task. """
    announce: bool | Literal["each"]
    """"each" reports results one by one, and false not at all. """


@with_config(SENT)
class StopDelegation(TypedDict, total=False):
    force: bool
    """Kill the tool in progress. """


@with_config(SENT)
class RetryDelegation(TypedDict, total=False):
    model: str
    """provider/id, in place of the models that it had. """


@with_config(SENT)
class SteerSubagent(TypedDict, total=False):
    message: Required[str]
    attachments: Sequence[str]
    """Ids of uploaded files, to put under attachments/ in its folder. """


@with_config(SENT)
class StopSubagent(TypedDict, total=False):
    force: bool
    """Kill the tool in progress. """


@with_config(SENT)
class RetryRun(TypedDict, total=False):
    model: str
    """provider/id, in place of the models that it had. """


@with_config(SENT)
class Rerun(TypedDict, total=False):
    at_seq: Required[int]
    message: str
    model: str


@with_config(SENT)
class ClaimAnnouncement(TypedDict, total=False):
    lease_seconds: float


@with_config(SENT)
class AckAnnouncement(TypedDict, total=False):
    claim_token: str


@with_config(SENT)
class ReleaseAnnouncement(TypedDict, total=False):
    claim_token: str


@with_config(SENT)
class RedeliverAnnouncement(TypedDict, total=False):
    claim_token: str


@with_config(SENT)
class AnswerToolCall(TypedDict, total=False):
    output: Any
    """Text, or any JSON value. """
    error: str


@with_config(SENT)
class AnswerApproval(TypedDict, total=False):
    approve: Required[bool]
    reason: str


@with_config(SENT)
class SetScheduleSpawn(TypedDict, total=False):
    task: Required[str]
    """What to do, with every fact, path and constraint: the child knows nothing else. """
    task_name: str
    """A handle to target the child by, such as pricing_review. """
    runtime: Literal["subagent", "acp"]
    """"acp" runs the outside harness named by agentId. """
    resume_session_id: str
    """ACP only: a harness session to go on with. """
    stream_to: Literal["parent"]
    """ACP only: show the harness's progress to the requester. """
    cleanup: Literal["keep", "delete"]
    """"delete" archives it as soon as it has reported. """
    sandbox: Literal["inherit", "require"]
    """"require" refuses unless the child is sandboxed. """
    context: Literal["isolated", "fork"]
    """"fork" starts it from a copy of this conversation. Costly: prefer a complete task. """
    announce: bool
    """false keeps its result out of the inbox. """
    metadata: Mapping[str, str]
    """String pairs, inherited by descendants, echoed on runs and filterable. """
    attachments: Sequence[str]
    """Ids of uploaded files, to put under attachments/ in its folder. """
    agent_id: str
    """Run it as another configured agent. """
    cwd: str
    """Its working folder, inside the workspace. """
    label: str
    """A short title for people. """
    model: str
    """provider/id. An unknown one falls back, with a warning. """
    thinking: Literal["off", "minimal", "low", "medium", "high", "xhigh"]
    """How much the model reasons before it answers. """
    tools: Sequence[str]
    """Narrow the child to these tools. """
    output_schema: Mapping[str, Any]
    """A JSON Schema that the final reply must fit. """
    budget: Budget
    """Limits for the child and all its descendants. """


@with_config(SENT)
class SetSchedule(TypedDict, total=False):
    cron: str
    """Five fields, or six with seconds first. """
    at: str
    """Once, such as 2030-01-31T09:00:00. """
    timezone: str
    """An IANA name, such as Asia/Tokyo. """
    spawn: Required[SetScheduleSpawn]
    missed: Literal["once", "skip", "all"]
    """After downtime: one run for all missed times, none, or one for each. """
    overlap: Literal["allow", "skip", "wait", "replace"]
    """While its last run is still going. """
    daylight_saving: Literal["once", "exact"]
    """"once" runs a time that the clock skips or repeats once; "exact" as often as the clock shows it. """


@with_config(SENT)
class IssueKey(TypedDict, total=False):
    name: Required[str]
    """The actor that the audit log shows. """
    tenant: str
    role: Literal["client", "auditor", "admin"]
    agents: Sequence[str]
    """The agents that it may use. All by default. """
    expires_at: datetime


@with_config(SENT)
class SetTenantBudget(TypedDict, total=False):
    tokens: int
    cost_usd: float
    runs: int
    seconds: float
    """A run's wall time from its start. A session cannot have it. """
    period: Required[Literal["day", "month"]]
    """A calendar day or month, in UTC. """


@with_config(SENT)
class SetTenant(TypedDict, total=False):
    budget: SetTenantBudget
    max_concurrent: int
    """Its sub-agents that may run at once. """
    weight: float
    """Its share of a full lane. 1 by default. """
    requests_per_minute: int
    """For all its keys and all pods together. """
    models: Sequence[str]
    """Each is `provider/id`, or a prefix and `*`. """
    channels: Sequence[str]
    roots: Sequence[str]
    """Folders inside `tools.fs.roots` or an agent's workspace. """
    retention_days: float
    legal_hold: bool
    """Nothing of the tenant is erased. It stays until it is set to false. """


@with_config(SENT)
class SetSpawning(TypedDict, total=False):
    paused: Required[bool]


@with_config(SENT)
class SessionOptions(TypedDict, total=False):
    agent_id: str
    kind: Literal["hosted", "external"]
    """`hosted` by default. """
    route: Route
    model: str
    instructions: str
    """For a hosted session's own model. No child sees them. """
    metadata: Mapping[str, str]
    """String pairs, inherited by descendants, echoed on runs and filterable. """
    budget: Budget
    fan_out: FanOut


@with_config(SENT)
class SessionChanges(TypedDict, total=False):
    """Each field that is given replaces its old value whole, and `null` removes it."""

    route: Route | None
    model: str | None
    instructions: str | None
    metadata: Mapping[str, str]
    """String pairs, inherited by descendants, echoed on runs and filterable. """
    budget: Budget | None
    fan_out: FanOut | None


@with_config(SENT)
class MessageOptions(TypedDict, total=False):
    route: Route
    attachments: Sequence[str]
    """Ids of uploaded files, to put under attachments/ in its folder. """
    literal: bool
    """It is for the model, even if it starts with `/`. """


@with_config(SENT)
class SpawnOptions(TypedDict, total=False):
    task_name: str
    """A handle to target the child by, such as pricing_review. """
    runtime: Literal["subagent", "acp"]
    """"acp" runs the outside harness named by agentId. """
    resume_session_id: str
    """ACP only: a harness session to go on with. """
    stream_to: Literal["parent"]
    """ACP only: show the harness's progress to the requester. """
    thread: bool
    """Bind the child to a new thread on the channel. """
    mode: Literal["run", "session"]
    """"session" keeps it in its thread for follow-ups. """
    cleanup: Literal["keep", "delete"]
    """"delete" archives it as soon as it has reported. """
    sandbox: Literal["inherit", "require"]
    """"require" refuses unless the child is sandboxed. """
    context: Literal["isolated", "fork"]
    """"fork" starts it from a copy of this conversation. Costly: prefer a complete task. """
    announce: bool
    """false keeps its result out of the inbox. """
    metadata: Mapping[str, str]
    """String pairs, inherited by descendants, echoed on runs and filterable. """
    attachments: Sequence[str]
    """Ids of uploaded files, to put under attachments/ in its folder. """
    agent_id: str
    """Run it as another configured agent. """
    cwd: str
    """Its working folder, inside the workspace. """
    label: str
    """A short title for people. """
    model: str
    """provider/id. An unknown one falls back, with a warning. """
    thinking: Literal["off", "minimal", "low", "medium", "high", "xhigh"]
    """How much the model reasons before it answers. """
    tools: Sequence[str]
    """Narrow the child to these tools. """
    budget: Budget
    """Limits for the child and all its descendants. """


@with_config(SENT)
class DelegateOptions(TypedDict, total=False):
    context: str
    """Every fact, path and constraint it needs: it knows nothing else. """
    role: Literal["leaf", "orchestrator"]
    """An orchestrator may delegate in turn. """
    max_iterations: int
    """The most tool rounds that it may use. """
    metadata: Mapping[str, str]
    """String pairs, inherited by descendants, echoed on runs and filterable. """
    attachments: Sequence[str]
    """Ids of uploaded files, to put under attachments/ in its folder. """
    agent_id: str
    """Run it as another configured agent. """
    cwd: str
    """Its working folder, inside the workspace. """
    label: str
    """A short title for people. """
    model: str
    """provider/id. An unknown one falls back, with a warning. """
    thinking: Literal["off", "minimal", "low", "medium", "high", "xhigh"]
    """How much the model reasons before it answers. """
    tools: Sequence[str]
    """Narrow the child to these tools. """
    budget: Budget
    """Limits for the child and all its descendants. """
    announce: bool | Literal["each"]
    """"each" reports results one by one, and false not at all. """
