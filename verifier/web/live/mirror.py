"""What a browser has been sent of one run, and the changes that bring it up to date.

A change is a list, applied by static/js/live.js:
    ["card", run, html]                    the whole run
    ["part", run, part, html]              the element with that `data-part`
    ["append", run, part, field, text]     more text for the part's `data-stream`
    ["settle", run, part, html, text]      whole Markdown blocks, and the text that follows them
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.template.loader import render_to_string

from verifier.core.runs.record import TOURNAMENT, CandidateRecord, RunRecord
from verifier.web.run.markdown import settled_length, to_html

Change = list[Any]


class Part(NamedTuple):
    template: str
    context: dict[str, Any]
    state: Hashable  # all that the template shows and that can change, less streaming text


@dataclass
class Stream:
    """How many characters of a candidate have been sent."""

    settled: int = 0
    sent: dict[str, int] = field(default_factory=dict)


class Mirror:
    def __init__(self, run_id: str) -> None:
        self._id = run_id
        self._frame: Hashable = None
        self._parts: dict[str, Hashable] = {}
        self._streams: dict[str, Stream] = {}

    def catch_up(self, run: RunRecord) -> list[Change]:
        parts = _tournament_parts(run) if run.kind == TOURNAMENT else {}
        frame = (run.outcome, len(run.candidates))
        changes: list[Change] = []
        if frame != self._frame or not parts:
            self._streams.clear()
            changes.append(["card", self._id, render_to_string("run/card.html", {"run": run})])
        else:
            for key, part in parts.items():
                if part.state != self._parts[key]:
                    self._streams.pop(key, None)
                    html = render_to_string(part.template, {"run": run} | part.context)
                    changes.append(["part", self._id, key, html])
        self._frame, self._parts = frame, {key: part.state for key, part in parts.items()}
        return changes + self.new_text(run)

    def new_text(self, run: RunRecord) -> list[Change]:
        """The cheap part of catching up: text for the candidates that are drawn as they are now."""
        return [
            change
            for candidate in run.candidates
            if candidate.state == "streaming"
            and self._parts.get(_key(candidate)) == _look(candidate)
            for change in self._stream(candidate)
        ]

    def _stream(self, candidate: CandidateRecord) -> Iterator[Change]:
        key = _key(candidate)
        stream = self._streams.setdefault(key, Stream())
        text = candidate.text
        if len(text) > stream.sent.get("text", 0):
            rest = text[stream.settled :]
            if whole := settled_length(rest):
                stream.settled, stream.sent["text"] = stream.settled + whole, len(text)
                yield ["settle", self._id, key, to_html(rest[:whole]), rest[whole:]]
        for name in ("reasoning", "text", "call_draft"):
            grown, sent = getattr(candidate, name), stream.sent.get(name, 0)
            if len(grown) > sent:
                stream.sent[name] = len(grown)
                yield ["append", self._id, key, name, grown[sent:]]


def _key(candidate: CandidateRecord) -> str:
    return f"candidate-{candidate.index}"


def _look(candidate: CandidateRecord) -> Hashable:
    reasons = bool(candidate.reasoning)
    answers = reasons and bool(candidate.text)
    return candidate.state, reasons, answers, bool(candidate.call_draft), bool(candidate.checks)


def _tournament_parts(run: RunRecord) -> dict[str, Part]:
    entrants = tuple((candidate.state, candidate.same_as) for candidate in run.candidates)
    verdicts = tuple(verdict.state for verdict in run.verdicts)
    parts = {
        "head": Part("run/head.html", {}, entrants),
        "judging": Part("run/judging.html", {}, (entrants, verdicts, *run.standings, run.stop)),
    }
    for each in run.candidates:
        parts[_key(each)] = Part("run/candidate.html", {"candidate": each}, _look(each))
    return parts
