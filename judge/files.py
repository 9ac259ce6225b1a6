"""Reads a file of cases to judge, a row for each."""

import unicodedata
from collections.abc import Mapping
from functools import partial

from django.utils.translation import gettext_lazy as _

from judge.checking import MAX_CANDIDATES, PROSE
from judge.config import TAU
from judge.judgment import Entry, Judgment
from verifier.core.i18n import gettext_noop
from verifier.storage.files.columns import ID, Role
from verifier.storage.files.problems import RowError
from verifier.storage.files.reading import Sheet, Table, id_of
from verifier.storage.files.rows import Row

ROLES = (
    Role(
        "user",
        _("What the person said"),
        ("user message", "prompt", "message", "input", "question", "body", "utterance", "用户"),
    ),
    Role("scenario", _("Scenario"), ("context", "situation", "background", "场景")),
    Role(
        "candidates",
        _("Reply"),
        (
            "candidate",
            "replies",
            "reply",
            "responses",
            "response",
            "c",
            "choices",
            "options",
            "回复",
        ),
        ("candidate", "reply", "response", "c", "output", "answer", "choice", "option", "回复"),
    ),
    Role("chosen", _("Better candidate")),
    Role("rejected", _("Worse candidate")),
    Role("tau", _("Gate threshold τ"), ("τ",)),
    ID,
)


def read_cases(
    data: bytes, default_tau: float, columns: Mapping[str, str] | None = None
) -> Table[Judgment]:
    """`columns` are the roles that the user chose, by name."""
    sheet = Sheet(data, ROLES, columns or {})
    sheet.require("user")
    sheet.require("candidates", "chosen")
    return sheet.convert(partial(_case, default_tau))


def _case(default_tau: float, row: Row) -> Judgment:
    user, scenario = ("\n\n".join(row.parts(role)) for role in ("user", "scenario"))
    texts = [*row.texts("candidates"), *filter(None, map(row.text, ("chosen", "rejected")))]
    if not user or not texts:
        raise row.lack("candidates" if user else "user")
    if len(texts) > MAX_CANDIDATES:
        message = gettext_noop("It has %(count)s replies, and the most is %(most)s.")
        raise RowError(message, {"count": len(texts), "most": MAX_CANDIDATES})
    if not all(texts):
        raise RowError(gettext_noop("Reply %(number)s is blank."), {"number": texts.index("") + 1})
    if max(map(len, (user, scenario, *texts))) > PROSE.longest:
        message = gettext_noop("A text is longer than %(most)s characters.")
        raise RowError(message, {"most": f"{PROSE.longest:,}"})
    return Judgment(
        user=user,
        scenario=scenario,
        tau=_tau(row, default_tau),
        entries=[Entry(f"C{number}", text) for number, text in enumerate(texts, 1)],
        line=row.line,
        label=id_of(row),
    )


def _tau(row: Row, default: float) -> float:
    # Spreadsheets in much of the world write 0,6.
    text = unicodedata.normalize("NFKC", row.text("tau")).replace(",", ".")
    try:
        return TAU.clean(TAU.parse(text)) if text else default
    except ValueError:
        raise RowError(gettext_noop("“tau” must be a number from 0 to 1.")) from None
