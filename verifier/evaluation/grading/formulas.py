"""Compares formulas with math-verify, in a process of its own.

A model can write a formula that takes hours to simplify, and a thread could not be stopped.
"""

import faulthandler
import json
import os
import re
import signal
import subprocess
import sys
import threading
from contextlib import suppress

SECONDS = 5
LONGEST = 500  # characters

_ROOT = re.compile(r"(?:√|(?<!\\)sqrt)\s*(?:\(([^()]*)\)|(\w+))")


class FormulaChecker:
    """Starts its process on first use. Call it from a thread, and close it afterwards."""

    def __init__(self, seconds: float = SECONDS) -> None:
        self._seconds = seconds
        self._lock = threading.Lock()
        self._closed = False
        self._process: subprocess.Popen[bytes] | None = None

    def equal(self, expected: str, given: str) -> bool:
        """False too where the time runs out."""
        if expected.replace(" ", "") == given.replace(" ", ""):
            return True
        if max(len(expected), len(given)) > LONGEST:
            return False
        with self._lock:
            if self._closed:  # the thread of a cancelled row is still grading
                return False
            process = self._process = self._process or self._start()
            assert process.stdin and process.stdout
            process.stdin.write(json.dumps([_latex(expected), _latex(given)]).encode() + b"\n")
            process.stdin.flush()
            if not (verdict := process.stdout.readline()):
                self._end()
            return verdict.strip() == b"True"

    def close(self) -> None:
        self._closed = True
        with self._lock:
            self._end()

    def _start(self) -> "subprocess.Popen[bytes]":
        process = subprocess.Popen(
            [sys.executable, "-P", __file__, str(self._seconds)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={name: value for name, value in os.environ.items() if name[:4] != "LAV_"},
        )
        assert process.stdout
        if not process.stdout.readline():  # else every formula would silently be wrong
            process.communicate()
            raise RuntimeError("math-verify could not be loaded.")
        return process

    def _end(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()


def _latex(formula: str) -> str:
    formula = _ROOT.sub(lambda root: rf"\sqrt{{{root[1] or root[2]}}}", formula)
    return re.sub(r"π|(?<![\\a-z])pi\b", r"\\pi ", formula)


def _serve(seconds: float) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    from math_verify import LatexExtractionConfig, parse, verify

    def equal(*formulas: str) -> bool:
        config = [LatexExtractionConfig()]
        expected, given = (parse(rf"\boxed{{{f}}}", config, parsing_timeout=0) for f in formulas)
        return bool(verify(expected, given, timeout_seconds=0))

    # The first comparison loads the parser, which must not count against a formula's time.
    print(equal(r"\frac{x}{2}", "x+1"), flush=True)
    for line in sys.stdin:
        # Unlike a signal, this also ends a computation that never returns to Python.
        faulthandler.dump_traceback_later(seconds, exit=True)
        verdict = equal(*json.loads(line))
        faulthandler.cancel_dump_traceback_later()
        print(verdict, flush=True)


if __name__ == "__main__":
    _serve(float(sys.argv[1]))
