"""Compares formulas with math-verify, in a bounded time."""

import json
import re
import threading
from pathlib import Path

from verifier.core.bounded import BoundedCall, OutOfTime

SECONDS = 5
LONGEST = 500  # characters

_ROOT = re.compile(r"(?:√|(?<!\\)sqrt)\s*(?:\(([^()]*)\)|(\w+))")


class FormulaChecker:
    """Starts its process on first use. Call it from a thread, and close it afterwards."""

    def __init__(self, seconds: float = SECONDS) -> None:
        self._comparison = BoundedCall(Path(__file__).with_name("formula_process.py"), seconds)
        self._lock = threading.Lock()
        self._closed = False

    def equal(self, expected: str, given: str) -> bool:
        """False too where the time runs out."""
        if expected.replace(" ", "") == given.replace(" ", ""):
            return True
        if max(len(expected), len(given)) > LONGEST:
            return False
        with self._lock:
            if self._closed:  # the thread of a cancelled row is still grading
                return False
            try:
                formulas = json.dumps([_latex(expected), _latex(given)])
                return bool(self._comparison.call(formulas.encode()))
            except OutOfTime:
                return False

    def close(self) -> None:
        self._closed = True
        with self._lock:
            self._comparison.close()


def _latex(formula: str) -> str:
    formula = _ROOT.sub(lambda root: rf"\sqrt{{{root[1] or root[2]}}}", formula)
    return re.sub(r"π|(?<![\\a-z])pi\b", r"\\pi ", formula)
