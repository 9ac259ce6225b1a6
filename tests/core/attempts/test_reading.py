import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.core.attempts import samples
from tests.core.attempts.samples import COMMAND, PATCH, TASK, atif, lines
from verifier.core.attempts.reading import read_attempt, read_attempts
from verifier.core.errors import InvalidRequest

_ATIF = atif((COMMAND, "1 passed"))
_ATIF["steps"].append({"source": "agent", "message": [{"type": "text", "text": "Done."}]})
FORMATS = {
    "atif": _ATIF,
    "early atif in a trial": json.dumps({"trajectory": _ATIF}).replace(
        "function_name", "tool_name"
    ),
    "chat": samples.CHAT,
    "a request": {"model": "m", "messages": samples.CHAT},
    "chat as lines": lines(*samples.CHAT),
    "messages": samples.MESSAGES,
    "responses": samples.RESPONSES,
    "claude code": "A warning\n" + lines(*samples.CLAUDE_CODE) + '\n{"type": "us',
    "codex": lines(*samples.CODEX),
    "codex exec": lines(*samples.CODEX_EXEC),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_attempt(name):
    attempt = read_attempt(FORMATS[name])
    first, last = attempt.steps
    assert attempt.task == ("" if name == "codex exec" else TASK)
    assert COMMAND in first.calls[0].arguments
    assert "1 passed" in first.results[0]
    assert (last.number, last.text, attempt.crashed) == (2, "Done.", False)


@pytest.mark.parametrize(
    "source",
    [
        atif(),
        {"trajectory": None},
        {"trajectory": _ATIF, "exception_info": {"exception_type": "AgentTimeoutError"}},
        [*samples.CLAUDE_CODE, {"type": "result", "is_error": True}],
        samples.CODEX[:-1],
        [*samples.CODEX_EXEC[:-1], {"type": "turn.failed"}],
    ],
)
def test_an_attempt_that_did_not_finish_has_crashed(source):
    assert read_attempt(source).crashed


@pytest.mark.parametrize("patch", [PATCH, PATCH.partition("\n")[2], f"Subject: tax\n\n{PATCH}", ""])
def test_a_patch_is_kept_whole(patch):
    assert read_attempt(patch).patch == patch


def test_only_a_path_object_is_read_as_a_file(tmp_path):
    file = tmp_path / "1.patch"
    file.write_text(PATCH, encoding="utf-8-sig")
    assert (read_attempt(file).name, read_attempt(file).patch) == (str(file), PATCH)
    with pytest.raises(InvalidRequest, match="Must be an ATIF"):
        read_attempt(str(file))


def test_each_unreadable_attempt_is_named_with_what_is_accepted(tmp_path):
    with pytest.raises(InvalidRequest) as raised:
        read_attempts([PATCH, "Some prose", {"steps": [{"source": 1}]}, tmp_path / "gone"])
    problems = raised.value.fields
    assert list(problems) == ["attempts[1]", "attempts[2]", str(tmp_path / "gone")]
    assert "Claude Code or Codex, or a patch" in problems["attempts[1]"]
    assert "steps[0].source" in problems["attempts[2]"]


_KEYS = "type role content message steps trajectory source payload item call_id observation results"
_VALUES = "user assistant agent response_item thread.started item.completed tool_use tool_calls"
_WORDS = st.sampled_from(f"{_KEYS} {_VALUES}".split())
_JSON = st.recursive(
    _WORDS | st.none() | st.integers(0, 1),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_WORDS, inner, max_size=4),
    max_leaves=12,
)


@given(_JSON)
def test_any_json_is_read_or_refused(value):
    try:
        attempt = read_attempt(value)
    except InvalidRequest as error:
        assert list(error.fields) == ["attempt"]
    else:
        assert attempt.steps or attempt.crashed
