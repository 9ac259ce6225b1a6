"""A session as people read it: a line for each step, what it cost, and how far it has come."""

from dataclasses import dataclass
from typing import Any

from django.core.paginator import Paginator
from django.utils.translation import ngettext

from verifier.core.actions.effects import effect_of
from verifier.core.actions.wording import describe_reply, one_line
from verifier.core.attempts.rendering import plain_result
from verifier.core.runs.record import RunRecord
from verifier.core.settings.prices import PriceTable
from verifier.core.wire.conversation import ToolCall
from verifier.storage.history.models import StoredRun
from verifier.storage.history.rows import outlines_of, summary_of
from verifier.storage.measures.symptoms import answers_of
from verifier.storage.sessions.models import Session
from verifier.storage.story.endings import endings_of, new_results
from verifier.storage.story.spending import spending_of
from verifier.storage.story.steps import progress_of, scorings_of, steps_of, tasks_of
from verifier.web.sessions.curve import curve_of

PAGE_SIZE = 100
#: Steps past the page in which to look for the results of its last calls.
LOOK_AHEAD = 10


@dataclass(frozen=True)
class Line:
    number: int
    run: RunRecord
    said: str  # a new message of the user, before this step
    result: str
    progress: float | None

    @property
    def action(self) -> str:
        return self._action(self.run.returned)

    @property
    def is_call(self) -> bool:
        return bool(_calls(self.run))

    @property
    def decision(self) -> str:
        """Blank where the run's outcome says it all."""
        run = self.run
        if run.outcome != "selected":
            return ""
        if run.stop == "identical":
            return "agreed"
        return "checked" if run.stop in ("one_passed", "check_scores") else "judged"

    @property
    def change(self) -> tuple[str, str] | None:
        """The first candidate's action and the winner's, where they are different answers."""
        run = self.run
        if run.outcome != "selected" or not (run.winner and run.has_content):
            return None
        answers = answers_of(run)
        if 0 not in answers or answers[0] == answers[run.winner]:
            return None
        return self._action(0), self._action(run.winner)

    def _action(self, index: int | None) -> str:
        if index is None or not self.run.candidates:
            return ""
        candidate = self.run.candidates[index]
        return describe_reply(candidate.text, candidate.tool_calls)


async def version_of(session: Session) -> str:
    """It changes when one of the session's runs starts or ends."""
    running = await StoredRun.objects.filter(session=session.id, outcome="running").acount()
    return f"{session.runs}-{running}"


def story_of(session: Session, number: str | None, prices: PriceTable) -> dict[str, Any]:
    """Without a page's `number`, it shows the newest steps."""
    ids = list(steps_of(session.id).values_list("id", flat=True))
    pages = Paginator(ids, PAGE_SIZE, orphans=PAGE_SIZE // 2)
    page = pages.get_page(number or pages.num_pages)
    scores, scoring = progress_of(session.id), scorings_of(session.id).last()
    by_number = {n: scores[run_id] for n, run_id in enumerate(ids, 1) if run_id in scores}
    task = tasks_of([session.id]).get(session.id, "")
    start = max(page.start_index(), 1) - 1
    rows = list(steps_of(session.id).filter(id__in=ids[start : page.end_index() + LOOK_AHEAD]))
    return {
        "session": session,
        "task": task,
        "children": Session.objects.filter(parent=session.id).count(),
        "spending": spending_of(session.id, prices),
        "page": page,
        "lines": _lines(rows, start, task, scores)[: len(page)],
        "curve": curve_of(by_number, len(ids)),
        "scoring": scoring and summary_of(scoring),
    }


def _lines(rows: list[StoredRun], start: int, task: str, scores: dict[str, float]) -> list[Line]:
    runs, endings = outlines_of(rows), endings_of(rows)
    later = [new_results(row, endings) for row in rows]
    lines = []
    for index, run in enumerate(runs):
        said, task = (run.title if run.title != task else ""), run.title or task
        # A subagent's steps may come between a call and its result.
        results = (
            _summary(call, next((r[call.id] for r in later[index + 1 :] if call.id in r), ""))
            for call in _calls(run)
        )
        result = one_line("; ".join(filter(None, results)))
        lines.append(Line(start + index + 1, run, said, result, scores.get(run.id)))
    return lines


def _summary(call: ToolCall, result: str) -> str:
    """A command's last line usually tells how it went. What a read returned is only counted."""
    text = plain_result(result).strip()
    count = text.count("\n") + 1
    if count > 3 and effect_of([call]) == "read":
        return ngettext("%d line", "%d lines", count) % count
    return text.rpartition("\n")[2] if count > 3 else text


def _calls(run: RunRecord) -> tuple[ToolCall, ...]:
    return (
        run.candidates[run.returned].tool_calls
        if run.candidates and run.returned is not None
        else ()
    )
