import asyncio

import pytest

from verifier.core.checks.requirements import check_requirements
from verifier.core.wire.conversation import ToolCall
from verifier.core.wire.reply import Reply
from verifier.core.wire.requirements import Requirements

TOOLS = {"time": {"type": "object"}, "patch": None}


def calling(*names, arguments="{}", finish="tool_calls"):
    return Reply(tool_calls=tuple(ToolCall("id", name, arguments) for name in names), finish=finish)


@pytest.mark.parametrize(
    ("reply", "needs", "codes"),
    [
        (Reply(reasoning="Hmm.", finish="length"), {}, ["empty"]),
        (Reply("Cut sho", finish="length"), {}, []),
        (Reply(finish="filtered"), {"json": True, "tool_choice": "required"}, []),
        (Reply("```json\n{}\n```"), {"json": True}, ["not_json"]),
        (Reply('{"a": NaN}'), {"json": True}, ["not_json"]),
        (Reply('"soon"'), {"json": True, "schema": {"format": "date"}}, []),
        (Reply('"杭州"'), {"json": True, "schema": {"pattern": r"^\p{L}+$"}}, []),
        (calling("time"), {"json": True, "schema": {"type": "string"}}, []),
        (calling("time", arguments=""), {}, []),
        (calling("time", arguments="[]"), {}, ["arguments_schema"]),
        (calling("patch", arguments="*** Begin Patch"), {}, []),
        (calling("patch", arguments="*** Beg", finish="length"), {}, ["call_cut"]),
        (calling("time", finish="length"), {}, ["call_cut"]),
        (calling("time", arguments='{"a": 1}', finish="length"), {}, []),
        (calling("loaded_later"), {"unlisted_tools": True}, []),
        (calling("time"), {"tool_choice": "none"}, ["tool_forbidden"]),
        (calling("time"), {"allowed_tools": ("patch",)}, ["tool_forbidden"]),
        (calling("time", "patch"), {"parallel_calls": False}, ["parallel_calls"]),
    ],
)
async def test_what_fails(reply, needs, codes):
    report = await check_requirements(reply, Requirements(tools=TOOLS, **needs))
    assert ([failure.code for failure in report.failures], report.notes) == (codes, ())


async def checked(text, schema):
    return await check_requirements(Reply(text), Requirements(json=True, schema=schema))


async def test_a_failure_names_the_place_and_keeps_content_apart():
    report = await checked('{"towns": ["Oslo"]}', {"additionalProperties": {"items": {"const": 1}}})
    assert "/towns/0: " in str(report.failures[0])
    assert "towns" not in repr(report.redacted())


async def test_a_reference_to_a_file_is_not_followed(tmp_path):
    (tmp_path / "schema.json").write_text('{"type": "string"}')
    report = await checked("7", {"$ref": (tmp_path / "schema.json").as_uri()})
    assert (report.failures, len(report.notes)) == ((), 1)


@pytest.mark.parametrize("schema", [{"type": "town"}, {"pattern": "("}, {"$ref": "#/missing"}])
async def test_an_invalid_schema_is_skipped_with_a_note(schema):
    report = await checked("7", schema)
    assert report.failures == ()
    assert "invalid" in str(report.notes[0])


async def test_a_slow_schema_is_skipped_and_others_are_still_checked():
    levels = {f"d{n}": {"anyOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(60)}
    slow = {"$defs": levels | {"d60": {"type": "string"}}, "$ref": "#/$defs/d0"}
    *skipped, other = await asyncio.gather(
        *(checked("7", slow) for _ in range(8)), checked("7", {"type": "string"})
    )
    assert all("too slow" in str(report.notes[0]) for report in skipped)
    assert [failure.code for failure in other.failures] == ["schema"]
