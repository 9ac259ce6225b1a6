"""Reads a shell script as a list of plain commands, if that is all that it is.

The parser finds the structure. It is lenient where bash is not, so each word, and the space between
words, must also have one of a few plain forms.
"""

import re
import shlex
import time
from collections.abc import Iterator
from functools import cache
from itertools import chain, pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language, Node

#: Parsing blocks the event loop, and some short scripts would take it seconds.
LONGEST_SCRIPT = 20_000
PARSE_SECONDS = 0.03  # of CPU time

_GROUPS = {"program", "list", "pipeline", "redirected_statement", "subshell"}
_OPERATORS = {"&&", "||", "|", "|&", ";", "(", ")"}
_QUOTED = r"""\\[^\n]|'[^']*'|"(?:[^"\\$`]|\\.|\$(?=[?"|)/\s]))*+"|\$\?"""
_WORD = re.compile(rf"""(?:[^\s'"\\$`<>|&;(){{}}]|{_QUOTED})++""", re.DOTALL)
_BETWEEN_WORDS = re.compile(rb"(?:[ \t]+(?:\\\n)?)++")
_BETWEEN_COMMANDS = re.compile(rb"(?:[ \t]\\\n|[ \t\n])*+")
_HARMLESS_REDIRECTION = re.compile(r"[12]?>&[12]|[12&]?>>? ?/dev/null|< ?(?!/dev/[tu])[\w./-]+")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


class Command(NamedTuple):
    words: list[str]
    has_glob: bool = False  # so its words are not all known
    has_input: bool = False  # from variables set for it, or from a here-document


class NotPlain(Exception):
    """The script has a substitution, a redirection to a file, a loop, or anything else."""


def plain_commands(script: str) -> list[Command]:
    """Raises NotPlain."""
    if len(script) > LONGEST_SCRIPT or _CONTROL.search(script):
        raise NotPlain
    source = script.encode(errors="replace")
    root = _parse(source)
    if root.has_error or source[: root.start_byte].strip() or source[root.end_byte :].strip():
        raise NotPlain
    try:
        return list(_commands(root, source))
    except RecursionError:
        raise NotPlain from None


def _parse(source: bytes) -> "Node":
    from tree_sitter import Parser

    parser, end = Parser(_bash()), time.thread_time() + PARSE_SECONDS
    try:
        # Only a source that is read through a function can be interrupted.
        tree = parser.parse(
            lambda offset, _: source[offset : offset + 256],
            progress_callback=lambda *_: time.thread_time() > end,
        )
    except ValueError:
        raise NotPlain from None
    return tree.root_node


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _commands(node: "Node", source: bytes) -> Iterator[Command]:
    if node.type == "command":
        yield _command(node, source)
    elif node.type in _GROUPS:
        _check_gaps(node, source, _BETWEEN_COMMANDS)
        found = [list(_commands(child, source)) for child in node.children]
        if found and found[0] and any(c.type == "heredoc_redirect" for c in node.children):
            found[0][-1] = found[0][-1]._replace(has_input=True)
        yield from chain.from_iterable(found)
    elif node.type == "heredoc_redirect":
        parts = {child.type: _text(child, source) for child in node.children}
        is_literal = parts.get("heredoc_start", "").startswith(("'", '"'))
        if not is_literal and re.search(r"[$`\\]", parts.get("heredoc_body", "")):
            raise NotPlain
        for child in node.children:
            if not child.type.startswith(("<<", "heredoc_")):
                yield from _commands(child, source)
    elif node.type == "file_redirect":
        if not _HARMLESS_REDIRECTION.fullmatch(_text(node, source)):
            raise NotPlain
    elif node.type == "comment":
        if source[node.start_byte - 1 : node.start_byte].strip():
            raise NotPlain
    elif node.type not in _OPERATORS:
        raise NotPlain


def _command(node: "Node", source: bytes) -> Command:
    _check_gaps(node, source, _BETWEEN_WORDS)
    if not all(_WORD.fullmatch(_text(child, source)) for child in node.children):
        raise NotPlain
    texts = [_text(c, source) for c in node.children if c.type != "variable_assignment"]
    unquoted = re.sub(_QUOTED, "", " ".join(texts), flags=re.DOTALL)
    return Command(
        shlex.split(" ".join(texts)),
        has_glob=bool(re.search(r"[*?\[]", unquoted)),
        has_input=len(texts) < node.child_count,
    )


def _check_gaps(node: "Node", source: bytes, allowed: re.Pattern[bytes]) -> None:
    for before, after in pairwise(node.children):
        gap = source[before.end_byte : after.start_byte]
        if after.type == "heredoc_redirect":
            gap = gap.removeprefix(b" -")  # the parser drops the dash of `python - <<EOF`
        if not allowed.fullmatch(gap):
            raise NotPlain


def _text(node: "Node", source: bytes) -> str:
    return source[node.start_byte : node.end_byte].decode(errors="replace")
