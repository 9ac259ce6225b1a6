"""What an agent's step does. Whatever is not known to read or to run is `other`."""

import re
import shlex
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from verifier.core.actions.reading_commands import reads
from verifier.core.actions.running_commands import runs
from verifier.core.actions.shell import Command, NotPlain, plain_commands
from verifier.core.wire.codec import decode
from verifier.core.wire.conversation import ToolCall

Effect = Literal["read", "run", "other"]

#: Tools that read, search or plan.
_READING_TOOLS = {
    "Claude Code": """
        Read Glob Grep LS LSP NotebookRead WebFetch WebSearch ToolSearch TodoRead TodoWrite
        TaskCreate TaskGet TaskList TaskUpdate TaskOutput BashOutput ListAgents
        ListMcpResourcesTool ReadMcpResourceTool""",
    "Codex": """
        read_file list_dir grep_files view_image update_plan tool_search list_mcp_resources
        list_mcp_resource_templates read_mcp_resource""",
    "DeepSeek Harness": """
        read read_image glob grep web_search web_fetch todo_write get_goal job_list job_output
        list_agents skill""",
    "opencode": "read list glob grep lsp webfetch websearch codesearch todoread todowrite skill",
}
_READERS = frozenset(name for names in _READING_TOOLS.values() for name in names.split())
SHELLS = frozenset({"Bash", "bash", "shell", "shell_command", "exec_command", "local_shell"})
_EDITOR = "str_replace_editor"
_SCRIPT_FIELDS = ("command", "cmd", "keystrokes")
#: With one of these, the same command may do more.
_WIDENING_FIELDS = ("sandbox_permissions", "dangerouslyDisableSandbox", "env")
_SHELL = re.compile(r"(/usr)?(/bin/)?(ba|z)?sh")
_VERSIONED = re.compile(
    r"(/\S*/bin/)?(python[\d.]*|pip3?|uv|node|npm|git|gcc|g\+\+|clang|make|cmake|cargo|rustc|java"
    r"|ruby|perl|php|R|Rscript|docker|pytest)"
)
_MOST_CALLS = 32  # parsing blocks the event loop
_MOST_WRAPPERS = 3


def effect_of(calls: Sequence[ToolCall]) -> Effect:
    """A step with no call is a final answer."""
    return _strongest(map(_call_effect, calls)) if len(calls) <= _MOST_CALLS else "other"


def may_be_harmless(tool: str) -> bool:
    """False if a call of this tool is `other`, whatever its arguments."""
    return tool in _READERS or tool in SHELLS or tool == _EDITOR


def _strongest(effects: Iterable[Effect]) -> Effect:
    strongest: Effect | None = None
    for effect in effects:
        if effect == "other":
            return effect
        strongest = "run" if strongest == "run" else effect
    return strongest or "other"


def _call_effect(call: ToolCall) -> Effect:
    if call.name in _READERS:
        return "read"
    if not may_be_harmless(call.name):
        return "other"
    try:
        fields = decode(call.arguments)
    except ValueError:
        return "other"
    if not isinstance(fields, dict):
        return "other"
    if call.name == _EDITOR:
        return "read" if fields.get("command") == "view" else "other"
    if any(fields.get(name) and fields[name] != "use_default" for name in _WIDENING_FIELDS):
        return "other"
    return _strongest(_script_effect(fields[name]) for name in _SCRIPT_FIELDS if name in fields)


def _script_effect(script: Any, depth: int = 0) -> Effect:
    if isinstance(script, list) and all(isinstance(word, str) for word in script):
        script = shlex.join(script)
    try:
        commands = plain_commands(script) if isinstance(script, str) else []
    except NotPlain:
        return "other"
    # A lone echo reads nothing. It is a message, and some agents end their task with one.
    if all(command.words[:1] in (["echo"], ["printf"]) for command in commands):
        return "other"
    return _strongest(_command_effect(command, depth) for command in commands)


def _command_effect(command: Command, depth: int) -> Effect:
    if not command.words or depth > _MOST_WRAPPERS:
        return "other"
    match command.words:
        case ["time", *inner]:
            return _command_effect(command._replace(words=inner), depth + 1)
        case ["timeout", duration, *inner] if duration[:1].isdigit():
            return _command_effect(command._replace(words=inner), depth + 1)
        case [shell, "-c" | "-lc", script] if _SHELL.fullmatch(shell):
            is_known = not (command.has_input or command.has_glob)
            return _script_effect(script, depth + 1) if is_known else "other"
        case [program, "--version"] if _VERSIONED.fullmatch(program) and not command.has_input:
            return "read"
    return "read" if reads(command) else "run" if runs(command) else "other"
