import asyncio
import json
import os
import pickle
from datetime import date, datetime, timedelta
from uuid import UUID

import pytest
from pydantic import BaseModel, ConfigDict, Field, field_validator
from server import KEY

from offshoot import AsyncOffshoot, OffshootError, RunError


class Mayor(BaseModel):
    model_config = ConfigDict(strict=True)
    first_name: str = Field(alias="firstName")
    since: date


class City(BaseModel):
    name: str
    mayor: Mayor | None = None

    @field_validator("name")
    @classmethod
    def exists(cls, name):
        if name == "Atlantis":
            raise ValueError("it has sunk")
        return name


def test_output_is_a_model_any_other_type_or_a_schema(client):
    session = client.session()
    run = session.run('[[say {"name": "Lima", "mayor": {"firstName": "A", "since": "2030-01-31"}}]]', output=City)
    assert run.output == City(name="Lima", mayor=Mayor(firstName="A", since=date(2030, 1, 31)))
    assert (run.status, run.usage.total > 0, type(run.ended_at)) == ("completed", True, datetime)
    assert session.run("[[say [1, 2] ]]", output=list[int]).output == [1, 2]
    assert session.run('[[say {"a_b": 1}]]', output={"type": "object", "required": ["a_b"]}).output == {"a_b": 1}
    assert client.api.read_announcements(session.id).announcements == []


@pytest.mark.parametrize(
    ("task", "code", "cause"),
    [
        ("[[fail no luck]]", "model_refused", "no luck"),
        ('[[say {"name": 3}]]', "invalid_output", "ended failed"),
        ('[[say {"name": "Atlantis"}]]', "invalid_output", "name: Value error, it has sunk"),
    ],
)
def test_a_run_without_its_result_raises(client, task, code, cause):
    with pytest.raises(RunError, match=cause) as raised:
        client.session().run(task, output=City)
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (copy.code, copy.run.task) == (code, task)


def test_fields_are_renamed_but_not_the_keys_of_your_data(client):
    metadata = {"task_name": "a", "userId": client.session().id}
    session = client.session(metadata=metadata, fan_out={"concurrency": 2})
    run = session.run("[[say 潮]]", task_name="tide")
    assert (run.result, run.task_name, run.metadata) == ("潮", "tide", metadata)
    listed = client.api.list_runs(metadata=metadata, from_=run.created_at - timedelta(seconds=1), include_archived=True)
    assert [each.run_id for each in listed.runs] == [run.run_id]
    changed = session.update(budget={"cost_usd": 0.5}, fan_out=None)
    assert (changed.budget.cost_usd, changed.fan_out, changed.metadata) == (0.5, None, metadata)


def test_a_refusal_has_its_code_and_names_the_field(client):
    with pytest.raises(OffshootError, match="colour") as raised:
        client.session().spawn("A task", colour="red")
    assert (raised.value.code, raised.value.status) == ("invalid_request", 400)
    assert raised.value.request_id
    for run_id, code in ("..", "invalid_request"), ("../me?", "not_found"):
        with pytest.raises(OffshootError) as raised:
            client.runs.get(run_id)
        assert raised.value.code == code


def test_a_number_or_a_uuid_may_stand_in_a_path(client):
    run = client.session().run("[[say done]]")
    assert client.runs.get(UUID(run.run_id)).result == "done"
    assert client.api.read_step_request(run.run_id, 1)["messages"]
    with pytest.raises(OffshootError, match="must be a string, not CompletedRun"):
        client.runs.get(run)


def test_a_time_without_a_zone_is_told_what_it_lacks(client):
    with pytest.raises(OffshootError, match="from: must be a time with seconds and a zone"):
        client.api.list_runs(from_=datetime(2030, 1, 31))


def test_a_child_outlives_a_timeout_and_is_stopped_and_retried(client):
    child = client.session().spawn("[[wait 600]]")
    with pytest.raises(TimeoutError, match=child.run_id):
        child.result(timeout=0.05)
    child.steer("Left")
    child.stop(force=True)
    with pytest.raises(RunError, match="interrupted"):
        child.result()
    again = child.retry()
    assert client.runs.get(again.run_id).retry_of == child.run_id
    again.stop(force=True)


def test_a_batch_yields_outcomes_as_they_land(client):
    session = client.session(fan_out={"concurrency": 4})
    tasks = ["[[wait 600]]", {"goal": '[[say {"name": "Quito"}]]', "max_iterations": 3}, "[[fail no luck]]"]
    batch = session.delegate(tasks, output=City)
    outcomes = iter(batch)
    early = {each.run.task_index: each for each in (next(outcomes), next(outcomes))}
    assert (early[1].output, early[2].error.code) == (City(name="Quito"), "model_refused")
    batch.stop(force=True)
    assert [each.run.status for each in outcomes] == ["interrupted"]
    assert [each.ok for each in batch.results()] == [False, True, False]
    with pytest.raises(TypeError, match="list of tasks"):
        session.delegate("One task")


def test_a_named_session_and_a_key_find_the_same_run_and_its_announcement(client):
    name = client.session().id
    first = client.session(name).spawn("[[say once]]", idempotency_key="job-1")
    session = client.session(name)
    assert session.spawn("[[say once]]", idempotency_key="job-1").run_id == first.run_id
    announcement = next(session.announcements())
    assert [run.result for run in announcement.results] == ["once"]
    session.ack(announcement.id)
    assert client.api.claim_announcement(session.id) is None


def test_a_hosted_session_replies_and_keeps_schedules(client):
    session = client.session(kind="hosted")
    session.send("[[say Hello]]")
    assert next(session.replies()).text == "Hello"
    session.schedule("yearly", cron="0 0 1 1 *", spawn={"task": "Sum up", "task_name": "sum"})
    assert [each.spawn["taskName"] for each in session.schedules()] == ["sum"]
    session.unschedule("yearly")
    assert session.close().session_key == session.key


def test_files_go_up_to_a_run_and_come_back(client, tmp_path):
    content = bytes(range(256)) * 3000
    name = f"潮 {tmp_path.name}.bin"
    (tmp_path / name).write_bytes(content)
    uploaded = client.files.upload(tmp_path / name)
    # An attachment's folder has a random name.
    copy = json.dumps({"command": f"cp attachments/*/'{name}' ."})
    task = f"[[tool exec {copy}]] [[tool attach_file {json.dumps({'path': name})}]] [[say done]]"
    [made] = client.session().run(task, attachments=[uploaded.file_id]).files
    client.files.save(made.file_id, tmp_path / "copy")
    client.files.delete(uploaded.file_id)
    with pytest.raises(OffshootError, match=uploaded.file_id):
        client.files.save(uploaded.file_id, tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == content
    assert len(list(tmp_path.iterdir())) == 2
    assert client.files.download(client.files.upload(b"", name="empty.txt").file_id) == b""
    with pytest.raises(FileNotFoundError):
        client.files.upload(tmp_path / "missing")


def test_saving_replaces_no_link_or_pipe(client, tmp_path):
    link, pipe = tmp_path / "link", tmp_path / "pipe"
    link.symlink_to(tmp_path / "target")
    os.mkfifo(pipe)
    file_id = client.files.upload(b"text", name="a.txt").file_id
    for path in (link, pipe):
        with pytest.raises(ValueError, match="is a link or not a regular file"):
            client.files.save(file_id, path)
    assert (link.is_symlink(), pipe.is_fifo()) == (True, True)


def test_gathered_runs_wait_for_room_under_the_child_limit(url):
    async def main():
        async with AsyncOffshoot(url, api_key=KEY) as client:
            session = await client.session()
            return await asyncio.gather(*(session.run(f"[[wait 0.2]] [[say {n}]]") for n in range(5)))

    assert [run.result for run in asyncio.run(main())] == list("01234")
