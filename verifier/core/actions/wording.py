"""An agent's action in a few words, such as `edit shop/cart.py`, for titles and lists."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from verifier.core.wire.codec import decode
from verifier.core.wire.conversation import ToolCall

LONGEST = 120

_VERBS = {
    "edit": ("multiedit", "notebookedit", "editfile", "strreplace", "insert", "replace"),
    "write": ("writefile", "createfile", "create"),
    "read": ("readfile", "view"),
    "search": ("grep", "glob", "websearch"),
    "fetch": ("webfetch",),
}
_VERB_OF = {name: verb for verb, names in _VERBS.items() for name in (verb, *names)}
_PATHS = ("file_path", "filePath", "notebook_path", "path")
_COMMANDS = ("command", "cmd", "keystrokes")
_SUBJECTS = ("pattern", "query", "url", *_PATHS, "description")
_CHANGE_OF_FOLDER = re.compile(r"^cd \S+ &&\s")
_PATCHED = re.compile(r"\*\*\* (?:Add|Update|Delete) File: ([^\n]+)")


def describe_reply(text: str, calls: Sequence[ToolCall]) -> str:
    """Its calls, or else the start of its text."""
    return one_line("; ".join(map(describe, calls)) or text)


def describe(call: ToolCall) -> str:
    given: Any = call.arguments
    with suppress(ValueError):
        given = decode(call.arguments)
    fields = given if isinstance(given, dict) else {"input": given}
    texts = {key: _words(value) for key, value in fields.items()}
    name = re.split(r"__|\.", call.name)[-1]
    command = _first(texts, _COMMANDS)
    if "patch" in name or command.startswith("apply_patch"):
        paths = [path for text in texts.values() for path in _PATCHED.findall(text)]
        return one_line(f"edit {', '.join(paths)}" if paths else name)
    if command and not _first(texts, _PATHS):
        return one_line(f"run {_CHANGE_OF_FOLDER.sub('', command)}")
    action = command or name  # an editor tool takes its verb as `command`
    verb = _VERB_OF.get(action.lower().replace("_", ""), action)
    return one_line(f"{verb} {_first(texts, (*_SUBJECTS, *texts))}")


def one_line(text: str) -> str:
    line = " ".join(text[: 8 * LONGEST].split())
    return line if len(line) <= LONGEST else line[: LONGEST - 1] + "…"


def _words(value: object) -> str:
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        return value[2] if len(value) == 3 and value[1] in ("-c", "-lc") else " ".join(value)
    return value if isinstance(value, str) else ""


def _first(texts: dict[str, str], keys: Sequence[str]) -> str:
    return next((texts[key] for key in keys if texts.get(key)), "")
