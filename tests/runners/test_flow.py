"""What every runner's flows promise."""

import pytest

from ruletide.errors import InputError
from ruletide.jobs.mine import Mining
from ruletide.limits import limits
from ruletide.miners.miner import Note
from ruletide.progress import passed
from ruletide.read.source import Source
from ruletide.runners.choosing import Engine
from ruletide.runners.runner import Message, task_number
from ruletide.runners.spark.flow import HeldFlow
from ruletide.settings import MineSettings


@pytest.fixture
def runner(engine):
    return Engine(engine).runner


def arrivals(flow):
    """What each task gets, in its order."""
    told = flow.map(lambda messages: [Note((task_number(), [each.content for each in messages]))])
    return {task: contents for task, contents in told.collect().of(tuple) if contents}


@pytest.mark.parametrize("tasks", [2, 7])
def test_a_message_reaches_the_task_that_it_names_in_its_turn(runner, tasks):
    sent = runner.send([Message(address, address, turn=-address) for address in range(2 * tasks)])
    assert arrivals(sent.exchange(tasks, ordered=True)) == {task: [task + tasks, task] for task in range(tasks)}


def test_a_kept_flow_is_routed_and_united(runner):
    kept, _ = runner.send([Message(10, "a"), Message(20, "b"), Message(30, "c")]).keep()
    both = kept.route({10: [0, 1], 20: [1]}).union(runner.send([Message(0, "d")]))
    assert {task: sorted(got) for task, got in arrivals(both.exchange(2)).items()} == {0: ["a", "d"], 1: ["a", "b"]}


@pytest.mark.parametrize(("size", "is_held"), [(10, True), (100_000, False)])
def test_what_a_small_input_gives_is_held_by_the_driver_if_it_fits(spark, tmp_path, lower_limits, size, is_held):
    lower_limits(bytes_through_the_driver=100_000)
    (tmp_path / "few.csv").write_text("items\ntea\n")
    job = Mining(tmp_path / "few.csv", MineSettings.load({"items": "items", "engine": "spark"}))
    sent = [Message(10, "a" * size, turn=2), Message(20, "b", turn=1), Message(30, "c")]
    with job.runner.read(Source.of_files(job.files, job.request), 1) as rows:
        kept, notes = rows.map(lambda batches: [Note(len(list(batches))), *sent]).keep()
    assert (isinstance(kept, HeldFlow), notes.of(int)) == (is_held, [1])
    routed = kept.route({10: [0, 1], 20: [1]})
    assert arrivals(routed.exchange(2, ordered=True)) == {0: ["a" * size], 1: ["b", "a" * size]}
    both = job.runner.send([Message(0, "d", turn=3)]).union(kept)
    assert arrivals(both.exchange(1, ordered=True)) == {0: ["c", "b", "a" * size, "d"]}


def test_notes_go_around_later_steps_and_come_once(runner):
    noted = runner.send([Message(0, 1)]).map(lambda messages: [*messages, Note("first")]).route({0: [0, 1]}).exchange(2)
    kept, notes = noted.map(lambda messages: [each._replace(content=each.content + 1) for each in messages]).keep()
    assert (notes, kept.collect(), list(arrivals(kept).values())) == (["first"], [], [[2], [2]])


def test_tasks_work_under_the_drivers_limits_and_report_progress(engine, lower_limits):
    lower_limits(items_in_a_record=7)
    runner = Engine(engine).runner
    told = runner.send([]).exchange(3).map(lambda _: [Note(passed(0.25) or limits().items_in_a_record)])
    assert (told.collect(), runner.done()) == ([7, 7, 7], 0.75)


def test_a_tasks_error_reaches_the_user_as_it_is(engine):
    def refuse(_messages):
        raise InputError("Mend this.")

    chosen = Engine(engine)
    with pytest.raises(InputError, match=r"^Mend this\.$"):
        chosen.attempt(chosen.runner.send([]).map(refuse).collect)


def test_one_threads_failure_stops_the_others():
    def work(_messages):
        while task_number():
            passed(0)
        raise InputError("Mend this.")

    with pytest.raises(InputError, match="Mend this"):
        Engine("embedded").runner.send([]).exchange(5).map(work).collect()
