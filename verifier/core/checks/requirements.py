"""Checks an answer against what its request demands."""

from collections.abc import Iterator

from verifier.core.checks.schemas import UnusableSchema, misfit
from verifier.core.failure import Failure
from verifier.core.i18n import gettext_noop
from verifier.core.runs.record import CheckReport
from verifier.core.wire.codec import decode
from verifier.core.wire.conversation import ToolCall
from verifier.core.wire.reply import Reply
from verifier.core.wire.requirements import Requirements, Schema

#: A failure's message, by its code.
_MESSAGES = {
    "empty": gettext_noop("The answer is empty."),
    "not_json": gettext_noop("The answer is not valid JSON."),
    "schema": gettext_noop("The answer does not fit the requested schema."),
    "unknown_tool": gettext_noop("It calls a tool that the request does not offer."),
    "arguments_not_json": gettext_noop("A tool call's arguments are not valid JSON."),
    "call_cut": gettext_noop("The token limit cut a tool call short."),
    "arguments_schema": gettext_noop("A tool call's arguments do not fit the tool's schema."),
    "tool_required": gettext_noop("It calls no tool, though tool_choice requires one."),
    "tool_forbidden": gettext_noop("It calls a tool that tool_choice does not allow."),
    "parallel_calls": gettext_noop("It makes several tool calls, though the request allows one."),
}
MOST_FAILURES = 5
_LONGEST_DETAIL = 700


async def check_requirements(reply: Reply, needs: Requirements | None) -> CheckReport:
    """Without `needs`, the answer only has to say something. A declined request fails nothing."""
    if reply.declined:
        return CheckReport()
    if not (reply.text.strip() or reply.tool_calls):
        return CheckReport((_failure("empty"),))
    if needs is None:
        return CheckReport()
    if reply.finish == "length" and reply.tool_calls and not _is_whole(reply.tool_calls[-1]):
        return CheckReport((_failure("call_cut", reply.tool_calls[-1].name),))
    failures, notes = list(_tool_choice_failures(reply, needs)), []
    for name, text, schema in _documents(reply, needs):
        try:
            failures += await _json_failures(name, text, schema)
        except UnusableSchema as error:
            if error.failure not in notes:
                notes.append(error.failure)
    return CheckReport(tuple(failures[:MOST_FAILURES]), tuple(notes))


def _is_whole(call: ToolCall) -> bool:
    """Messages gives a call that was cut short empty arguments, which would parse."""
    try:
        return bool(decode(call.arguments))
    except ValueError:
        return False


def _tool_choice_failures(reply: Reply, needs: Requirements) -> Iterator[Failure]:
    if needs.tool_choice == "required" and not reply.tool_calls:
        yield _failure("tool_required")
    if len(reply.tool_calls) > 1 and not needs.parallel_calls:
        yield _failure("parallel_calls")
    for name in dict.fromkeys(call.name for call in reply.tool_calls):
        if name not in needs.tools and not needs.unlisted_tools:
            yield _failure("unknown_tool", name)
        elif needs.tool_choice == "none" or name not in (needs.allowed_tools or (name,)):
            yield _failure("tool_forbidden", name)


def _documents(
    reply: Reply, needs: Requirements
) -> Iterator[tuple[str | None, str, Schema | None]]:
    """What must be JSON: its tool (None for the answer's text), its text and its schema."""
    if needs.json and not reply.tool_calls:
        yield None, reply.text, needs.schema
    for call in reply.tool_calls:
        if (schema := needs.tools.get(call.name)) is not None:
            # Some models write nothing for a tool that takes no arguments.
            yield call.name, call.arguments.strip() or "{}", schema


async def _json_failures(tool: str | None, text: str, schema: Schema | None) -> list[Failure]:
    code, place = ("", "") if tool is None else ("arguments_", f"{tool}: ")
    try:
        value = decode(text)
    except ValueError as error:
        return [_failure(f"{code}not_json", f"{place}{error}")]
    reason = await misfit(schema, value) if schema else ""
    return [_failure(f"{code}schema", place + reason)] if reason else []


def _failure(code: str, detail: str = "") -> Failure:
    return Failure(code, _MESSAGES[code], detail=detail[:_LONGEST_DETAIL])
