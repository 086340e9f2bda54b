import json
import socket
from concurrent.futures import ThreadPoolExecutor
from queue import Queue

import pytest
from server import KEY, free_port

from offshoot import OffshootError


def test_a_lost_answer_starts_nothing_twice(connect, proxy, tmp_path):
    client = connect(proxy.url)
    session = client.session()
    proxy.cuts += [b"HTTP/1.1 202", b'"runId"']
    child = session.spawn("[[say once]]")
    assert proxy.cuts == []
    assert [run.run_id for run in client.api.read_tree(session.id).runs] == [child.run_id]

    (tmp_path / "a.txt").write_text("whole")
    proxy.cuts.append(b"HTTP/1.1 201")
    assert client.files.download(client.files.upload(tmp_path / "a.txt").file_id) == b"whole"


def test_a_key_is_not_issued_twice(connect, proxy):
    client = connect(proxy.url)
    proxy.cuts.append(b"HTTP/1.1 201")
    with pytest.raises(OffshootError, match="No answer"):
        client.api.issue_key(name=proxy.url)
    assert [key.name for key in client.api.list_keys().keys].count(proxy.url) == 1


def test_events_come_once_and_in_order_across_broken_streams(connect, proxy):
    client = connect(proxy.url, retries=0)
    session = client.session()
    text = "a\u2028b\x85c 潮"
    session.run(f"[[say {text}]]")
    stored = client.api.read_events(session.id).events
    proxy.cuts += [b'"run.started"', b'"run.completed"']
    events = session.events(after=1)
    assert [next(events) for _ in stored[1:]] == stored[1:]
    assert proxy.cuts == []
    assert text in [json.loads(line)["data"].get("text") for line in client.api.export_audit(session_key=session.key)]


def test_deltas_come_before_the_step_that_has_them(client):
    session, deltas = client.session(), Queue()
    events = session.events(on_delta=deltas.put)
    next(events)
    # The step goes on until its delta is here, since the end of a step may overtake one.
    child = session.spawn("[[think Hm]] [[wait 600]]")
    with ThreadPoolExecutor() as pool:
        ending = pool.submit(next, (event for event in events if event.type == "run.completed"))
        try:
            delta = deltas.get(timeout=100)
        finally:
            child.stop(force=True)
    assert (delta.kind, delta.text, ending.result().run_id) == ("thinking", "Hm", child.run_id)


def test_an_async_on_delta_is_awaited(connect, proxy):
    heard = []

    async def on_delta(delta):
        heard.append(delta.text)

    client = connect(proxy.url)
    session = client.session()
    delta = {"runId": "r", "step": 1, "kind": "text", "text": "Hm", "offset": 0}
    proxy.answer(200, "text/event-stream", f"event: delta\ndata: {json.dumps(delta)}\n\n")
    next(session.events(on_delta=on_delta))
    assert heard == ["Hm"]


def test_a_wait_outlasts_what_a_call_gives_up_on(connect, proxy):
    client = connect(proxy.url, retries=0)
    child = client.session().spawn("[[say done]]")
    proxy.answer(502, "text/html", "Bad gateway")
    with pytest.raises(OffshootError, match="502 with text/html"):
        client.runs.get(child.run_id)
    proxy.answer(502, "text/html", "Bad gateway")
    proxy.answer(429, "application/problem+json", '{"code": "rate_limited", "detail": "Slow down"}')
    assert child.result().result == "done"


def test_a_wait_ends_at_its_timeout_during_an_outage(connect):
    with pytest.raises(TimeoutError, match="No answer from Offshoot"):
        connect(f"http://127.0.0.1:{free_port()}").runs.wait("any", timeout=0.2)


def test_a_wait_ends_at_its_timeout_when_the_server_is_silent(connect):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        client = connect(f"http://127.0.0.1:{silent.getsockname()[1]}", timeout=3600)
        with pytest.raises(TimeoutError, match="No answer from Offshoot"):
            client.runs.wait("any", timeout=0.2)


def test_a_timeout_of_infinity_is_no_timeout(connect, url):
    assert connect(url, timeout=float("inf")).api.who_am_i().test_mode


def test_a_followed_log_outlasts_a_quiet_run(connect, url):
    child = connect(url).session().spawn("[[wait 1.5]] [[say done]]")
    *_, last = connect(url, timeout=1).api.read_run_log(child.run_id, follow=True)
    assert last.endswith("status: completed")


def test_new_fields_and_values_are_accepted(connect, proxy):
    client = connect(proxy.url)
    run = client.runs.get(client.session().run("[[say done]]").run_id).model_dump(mode="json", by_alias=True)
    proxy.answer(200, "application/json", json.dumps({**run, "status": "dreaming", "mood": "calm"}))
    later = client.runs.get(run["runId"])
    assert (later.status, later.model_extra) == ("dreaming", {"mood": "calm"})


@pytest.mark.parametrize("answer", [(200, "text/html", "Log in"), (200, "application/json", "{}"), (302, "", "")])
def test_an_answer_from_something_else_is_named(connect, proxy, answer):
    client = connect(proxy.url)
    for call in client.api.who_am_i, lambda: next(client.events("agent:main:main")):
        proxy.answer(*answer)
        with pytest.raises(OffshootError) as raised:
            call()
        assert raised.value.code == "unexpected_answer"


def test_settings_are_checked_and_the_key_is_never_quoted(connect, url):
    assert connect(f"{url}/", f"\ufeff{KEY}\r\n").api.who_am_i().test_mode
    wrong = {
        "must be http": ("localhost:7420", KEY),
        "No API key": (url, ""),
        "one line of ASCII": (url, f"{KEY}\nmore"),
        "No answer from Offshoot": (f"http://127.0.0.1:{free_port()}", KEY),
    }
    for message, settings in wrong.items():
        with pytest.raises(OffshootError, match=message) as raised:
            connect(*settings, retries=0).api.who_am_i()
        assert KEY not in repr(raised.value)
