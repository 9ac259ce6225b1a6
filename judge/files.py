"""Reads a file of cases to judge, a row for each."""

from functools import partial

from judge.checking import checked_judgment
from judge.config import TAU
from judge.judgment import Judgment
from verifier.core.errors import InvalidRequest
from verifier.storage.files.reading import Table, read_table
from verifier.storage.files.rows import Row, RowError

_USER = ("user", "user message", "prompt", "message")
_CANDIDATES = ("candidates", "candidate", "replies", "reply", "responses", "response", "c")
_SCENARIO = ("scenario", "context")
_TAU = ("tau", "τ")


def read_cases(data: bytes, default_tau: float) -> Table[Judgment]:
    columns = [*_USER, *_CANDIDATES, *_SCENARIO, *_TAU, "id"]
    return read_table(data, columns, partial(_case, default_tau))


def _case(default_tau: float, row: Row) -> Judgment:
    tau = row.text(*_TAU).replace(",", ".")  # spreadsheets in much of the world write 0,6
    body = {
        "user": row.text(*_USER),
        "scenario": row.text(*_SCENARIO),
        "candidates": row.texts(*_CANDIDATES),
        "tau": TAU.parse(tau) if tau else None,
    }
    try:
        judgment = checked_judgment(body, default_tau)
    except InvalidRequest as error:
        fields = {_column(name): problem for name, problem in error.fields.items()}
        raise RowError(str(InvalidRequest(fields))) from None
    judgment.line, judgment.label = row.line, row.text("id")
    return judgment


def _column(field: str) -> str:
    """People number a file's candidates from 1."""
    index = field.removeprefix("candidates[").removesuffix("]")
    return f"candidate {int(index) + 1}" if index.isdecimal() else field
