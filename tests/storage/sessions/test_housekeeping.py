import pytest

from verifier.storage.sessions.housekeeping import is_housekeeping


def said(role, text):
    return {"messages": [{"role": role, "content": text}]}


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ({"x-deepseek-harness-compact": "1"}, {"tools": [{}]}),
        ({"x-claude-code-request-class": "auxiliary"}, {}),
        ({"x-codex-turn-metadata": '{"request_kind":"compaction"}'}, {}),
        ({"x-openwebui-task": "title_generation"}, {}),
        ({}, said("system", "Create a concise title for this session")),
        ({}, {"system": [{"type": "text", "text": "Create a concise title"}]}),
        ({}, said("system", "You are a title generator. You output a title.")),
        ({}, said("user", "### Task:\nGenerate 1-3 broad tags")),
        ({}, said("user", "### Task:\nPredict 3-5 useful messages")),
    ],
)
def test_a_clients_own_chores_are_recognized(headers, body):
    assert is_housekeeping(headers, body)


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ({}, said("user", "Create a concise title for my essay")),
        ({}, said("system", "You are a title generator") | {"tools": [{}]}),
        ({"x-claude-code-request-class": "subagent"}, {}),
        ({"x-codex-turn-metadata": '{"request_kind":"turn"}'}, {}),
        ({"x-codex-turn-metadata": "{"}, {}),
        ({"x-openwebui-task": ""}, {}),
        ({"x-openwebui-task": "{{TASK}}"}, {}),
        ({}, {"messages": [7, {"content": [7, {"text": 7}]}], "system": {}, "input": 7}),
    ],
)
def test_anything_else_is_real_work(headers, body):
    assert not is_housekeeping(headers, body)
