"""Users' own checks: functions, and what any check's answer means."""

import asyncio
import inspect
import math
import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from numbers import Real
from typing import Any

from verifier.core.errors import InvalidRequest, LavError
from verifier.core.failure import Failure
from verifier.core.i18n import gettext_noop
from verifier.core.runs.record import CheckReport
from verifier.core.wire.conversation import Conversation
from verifier.core.wire.reply import Reply

#: Gives a bool, a score, or a mapping with `pass`, `score` and `reason`.
Check = Callable[[Conversation, Reply], Awaitable[object]]

_LONGEST_REASON = 2000


class CheckError(LavError):
    code = "check_skipped"


def function_checks(functions: object) -> list[Check]:
    """Each function, plain or async, takes the prompt and a candidate as text."""
    if not isinstance(functions, Sequence) or not all(map(_takes_two_texts, functions)):
        raise InvalidRequest({"checks": "Must be a list of functions of (prompt, candidate)."})
    return [partial(_call, function) for function in functions]


async def run_check(
    check: Check, conversation: Conversation, reply: Reply, seconds: float
) -> CheckReport:
    """A check that breaks or hangs gives a note, and fails nothing."""
    try:
        async with asyncio.timeout(seconds) as limit:
            return _report(await check(conversation, reply))
    except CheckError as error:
        note = error.failure
    except Exception as error:
        if limit.expired():
            message = gettext_noop("Your check was skipped: it took more than %(seconds)s s.")
            note = Failure(CheckError.code, message, {"seconds": f"{seconds:g}"})
        else:
            message = gettext_noop("Your check was skipped: it raised %(type)s.")
            values = {"type": type(error).__name__}
            note = CheckError(message, values, detail=str(error)[:_LONGEST_REASON]).failure
    return CheckReport(notes=(note,))


def _report(answer: Any) -> CheckReport:
    if hasattr(answer, "item"):  # a NumPy or PyTorch scalar
        answer = answer.item()
    if not isinstance(answer, Mapping):
        answer = {"pass" if isinstance(answer, bool) else "score": answer}
    passed, score = answer.get("pass"), answer.get("score")
    is_valid = passed in (True, False, None) and (score is None or _is_number(score))
    if not is_valid or (passed is None and score is None):
        raise CheckError(gettext_noop("Your check was skipped: it gave neither pass nor a score."))
    reason = str(answer.get("reason") or "")[:_LONGEST_REASON]
    veto = Failure("vetoed", gettext_noop("Your check rejected it."), detail=reason)
    failures = () if passed or passed is None else (veto,)
    return CheckReport(failures, score=None if score is None else float(score))


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _takes_two_texts(function: Any) -> bool:
    try:
        inspect.signature(function).bind("prompt", "candidate")
    except (TypeError, ValueError):
        return False
    return True


async def _call(
    function: Callable[[str, str], object], conversation: Conversation, reply: Reply
) -> object:
    """In a daemon thread, since a pool's thread that hangs would keep Python from exiting."""
    done = Future[object]()

    def work() -> None:
        if done.set_running_or_notify_cancel():
            try:
                done.set_result(function(conversation.task, reply.text))
            except Exception as error:
                done.set_exception(error)
            except BaseException as error:  # a candidate that the check runs may call exit()
                done.set_exception(RuntimeError(repr(error)))

    threading.Thread(target=work, name="check", daemon=True).start()
    answer = await asyncio.wrap_future(done)
    return await answer if inspect.isawaitable(answer) else answer
