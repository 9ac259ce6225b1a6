import json

import pytest

from tests.evaluation.sets import output_of
from verifier.evaluation.attempts import read_folder
from verifier.evaluation.plan import Options
from verifier.evaluation.runner import Runner
from verifier.storage.files.problems import TableError

#: The output of each attempt's one command, and its reward.
TASKS = {
    "sort": [
        ("quality=19", "1"),
        ("quality=4, after a long struggle", "0"),
        ("quality=9 or so", 0),
    ],
    "parse": [("quality=3", False), ("quality=18, after some thought", 1.0)],
}


def write(folder, tasks, label=lambda reward: reward):
    for task, attempts in tasks.items():
        (folder / task).mkdir(parents=True)
        for number, (output, reward) in enumerate(attempts, 1):
            call = {"id": "1", "function": {"name": "bash", "arguments": '{"command": "make"}'}}
            messages = [
                {"role": "user", "content": f"Make it {task}."},
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "1", "content": output},
                {"role": "assistant", "content": "Done."},
            ]
            document = {"reward": label(reward), "messages": messages}
            (folder / task / f"{number}.json").write_text(json.dumps(document))
    return folder


async def evaluate(runtime, folder, **options):
    runner = await Runner.for_table(runtime, "runs", read_folder(folder), Options(**options))
    await runner.run()
    return await output_of(runtime, runner)


async def test_a_folder_is_scored_beside_the_shortest_and_the_longest(runtime, provider, tmp_path):
    report = await evaluate(runtime, write(tmp_path, TASKS))
    figures = [report[key] for key in ("pass_at_1", "shortest", "longest", "selected")]
    assert figures == pytest.approx([5 / 12, 1 / 2, 1 / 2, 1])
    assert [(row["id"], row["picks"]) for row in report["results"]] == [
        ("parse", [1]),
        ("sort", [0]),
    ]
    assert (await runtime.find_run(report["results"][0]["runs"][0])).kind == "attempts"
    assert provider.candidate_calls == []


async def test_the_verifier_is_asked_the_same_whatever_the_labels(runtime, provider, tmp_path):
    async def prompts(folder):
        provider.calls.clear()
        await evaluate(runtime, folder, fresh=True, settings={"schedule": ["full"]})
        return sorted(call.prompt for call in provider.calls)

    honest = await prompts(write(tmp_path / "a", TASKS))
    assert honest == await prompts(write(tmp_path / "b", TASKS, lambda reward: 1 - int(reward)))
    assert "quality=19" in "".join(honest)


def test_a_task_that_cannot_be_used_is_named_and_the_rest_are_read(tmp_path):
    write(tmp_path, TASKS | {"alone": [("a", 1)], "unlabelled": [("a", 1), ("b", None)]})
    table = read_folder(tmp_path)
    assert [example.name for example in table.rows] == ["parse", "sort"]
    assert list(map(str, table.problems)) == [
        "Row 1 (alone): Needs 2 to 16 attempts; has 1.",
        "Row 4 (unlabelled): “2.json” needs a “reward” of 1 or 0.",
    ]


def test_a_folder_without_attempts_says_what_it_should_hold(tmp_path):
    with pytest.raises(TableError, match="a folder for each task"):
        read_folder(tmp_path)
