import asyncio
import json
import sys
import threading
from threading import Barrier
from typing import Annotated

import pytest
from pydantic import BaseModel, Field
from server import KEY, until

from offshoot import AsyncOffshoot, Offshoot, ToolCall, tool


class Order(BaseModel):
    order_number: int
    lines: list[str] = []


def calling(name, **arguments):
    """With no closing `say`, the test mode answers with the tool's result."""
    return f"[[tool {name} {json.dumps(arguments)}]]"


@tool
def find_order(number: Annotated[int, Field(description="As printed.")], call: ToolCall, schema: str = "eu") -> Order:
    """Look up an order."""
    if number == 0:
        raise LookupError("no such order")
    return Order(order_number=number, lines=[schema, call.name])


@tool(name="count", description="Count the lines.")
async def count_lines(order: Order) -> int:
    await asyncio.sleep(0)
    return len(order.lines) + 700


@tool
def unsendable(large: bool) -> object:
    """Give what cannot be sent."""
    return "x" * 1_100_000 if large else object()


async def await_cancelled():
    task = asyncio.create_task(asyncio.Event().wait())
    task.cancel()
    await task


async def exit_async():
    sys.exit("bad usage")


def test_the_declaration_comes_from_the_signature():
    declared = find_order.declaration()
    assert (declared["name"], declared["description"]) == ("find_order", "Look up an order.")
    assert list(declared["input_schema"]["properties"]) == ["number", "schema"]
    assert declared["input_schema"]["required"] == ["number"]
    assert declared["input_schema"]["properties"]["number"]["description"] == "As printed."
    assert asyncio.run(count_lines(Order(order_number=1))) == 700


def test_a_function_that_a_model_could_not_call_is_refused():
    with pytest.raises(TypeError, match="docstring"):
        tool(lambda number: number)
    with pytest.raises(TypeError, match="by its name"):
        tool(description="Adds.")(lambda *numbers: sum(numbers))


def test_results_and_errors_reach_the_model(client):
    session = client.session(tools=[find_order, count_lines, unsendable], fan_out={"concurrency": 5})
    expected = {
        calling("find_order", number=7): '{"order_number":7,"lines":["eu","find_order"]}',
        calling("find_order", number=0): "no such order",
        calling("count", order={"order_number": 1}): "700",
        calling("unsendable", large=False): "Unable to serialize",
        calling("unsendable", large=True): "limit",
    }
    for outcome in session.delegate(list(expected)):
        assert expected[outcome.run.task] in outcome.run.result


@pytest.mark.parametrize(
    ("fail", "heard"),
    [
        (lambda: next(iter([])), "StopIteration"),
        (lambda: sys.exit("bad usage"), "bad usage"),
        (lambda: getattr(object, "caf\udce9"), r"caf\udce9"),
        (exit_async, "bad usage"),
        (await_cancelled, "cancelled"),
        (lambda: asyncio.run(await_cancelled()), "cancelled"),
    ],
    ids=["nothing found", "an exit", "a name that is not UTF-8", "an async exit", "cancelled", "cancelled in a thread"],
)
def test_no_failure_leaves_the_run_waiting(client, fail, heard):
    session = client.session(tools=[tool(name="fail", description="Fails.")(fail)])
    assert heard in session.spawn(calling("fail")).result(timeout=100).result


def test_plain_tools_do_not_queue_for_threads(client):
    # More than the largest pool that asyncio makes.
    meeting = Barrier(33)

    @tool
    def meet() -> str:
        """Wait for the others."""
        meeting.wait(100)
        return "met"

    session = client.session(tools=[meet], fan_out={"concurrency": meeting.parties})
    assert all("met" in outcome.run.result for outcome in session.delegate([calling("meet")] * meeting.parties))


def test_a_closed_client_serves_no_more(connect, url):
    calls, earlier = [], set(threading.enumerate())

    @tool
    def note() -> None:
        """Take note."""
        calls.append("note")

    closed = connect(url)
    session = closed.session(tools=[note])
    with session.serving_tools():
        (closed.close if isinstance(closed, Offshoot) else closed.aclose)()
        connect(url).api.spawn(session.id, task=calling("note"))
        until("its threads", lambda: calls or all(t in earlier or t.name != "offshoot" for t in threading.enumerate()))
    assert calls == []


def test_calls_run_side_by_side_and_once_across_waits(client):
    meeting, calls = Barrier(3), []

    @tool
    def meet(call: ToolCall) -> str:
        """Wait for the others."""
        calls.append(call.id)
        meeting.wait(100)
        return "met"

    session = client.session()
    session.update(tools=[meet])
    children = [session.spawn(calling("meet")) for _ in range(2)]
    with session.serving_tools():
        until("both calls", lambda: meeting.n_waiting == 2)
    with pytest.raises(TimeoutError):
        children[0].result(timeout=0.2)
    meeting.wait(100)
    assert all("met" in child.result().result for child in children)
    assert len(calls) == 2


@pytest.mark.parametrize("closes", [True, False], ids=["the client closes", "the loop ends"])
def test_a_call_that_is_cut_off_stays_open_for_the_next_program(url, closes):
    started, ended = asyncio.Event(), []

    @tool
    async def hang() -> None:
        """Never answer."""
        started.set()
        try:
            await asyncio.Event().wait()
        finally:
            ended.append("hang")

    async def main():
        client = AsyncOffshoot(url, api_key=KEY)
        session = await client.session(tools=[hang])
        await session.spawn(calling("hang"))
        with session.serving_tools():
            await started.wait()
        if closes:
            await client.aclose()
            assert asyncio.all_tasks() == {asyncio.current_task()}
        return session.id

    session_id = asyncio.run(main())
    with Offshoot(url, api_key=KEY) as client:
        assert [call.name for call in client.api.read_tool_calls(session_id).tool_calls] == ended == ["hang"]


def test_a_cancelled_wait_leaves_the_run_and_no_task(url):
    async def main():
        async with AsyncOffshoot(url, api_key=KEY) as client:
            child = await (await client.session(tools=[find_order])).spawn("[[wait 600]]")
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(child.result(), 0.1)
            assert (await client.runs.stop(child.run_id, force=True)).run_ids == [child.run_id]
            assert asyncio.all_tasks() == {asyncio.current_task()}

    asyncio.run(main())
