"""How long a prompt the verifier takes, as learnt from the prompts that it refused or cut."""

from dataclasses import replace

from verifier.core.errors import LavError, UpstreamError
from verifier.core.i18n import gettext_noop
from verifier.core.llm.quirks import PromptLimit
from verifier.core.verdicts.tokens import IMAGE_TOKENS, estimate_tokens, fewest_tokens
from verifier.core.wire.question import Question
from verifier.core.wire.refusals import is_rate_limit, stated_limit
from verifier.core.wire.reply import Usage

#: No model's window is smaller, so a lower count of input tokens is a placeholder.
SMALLEST_WINDOW = 256
#: That a shorter prompt was refused says more about that prompt than about the model.
TELLING_TOKENS = 1000
#: Of a limit. The rest is for the reply, and for the error of an estimate.
USABLE_SHARE = 0.75
#: Of a prompt that was refused. One that is hardly shorter is not worth a call.
HOPELESS_SHARE = 0.9


class CandidatesTooLong(UpstreamError):
    code = "candidates_too_long"


class PromptCut(UpstreamError):
    code = "prompt_cut"


def size_of(question: Question) -> int:
    parts = (IMAGE_TOKENS if part.image else estimate_tokens(part.text) for part in question.parts)
    return estimate_tokens(question.system) + sum(parts)


def _least_size(question: Question, image_tokens: int = IMAGE_TOKENS) -> int:
    parts = (image_tokens if part.image else fewest_tokens(part.text) for part in question.parts)
    return fewest_tokens(question.system) + sum(parts)


class Window:
    """One run's view of a model's limit. What holds for other runs too goes into `shared`."""

    def __init__(self, shared: PromptLimit) -> None:
        self._shared = shared
        self._own = PromptLimit()
        self._cause: LavError | None = None

    @property
    def aim(self) -> int | None:
        """The size to keep a prompt within, if one is known."""
        return _lowest(self._own.aim, self._shared.aim)

    def admit(self, question: Question) -> None:
        """Raises if the question, which is as short as it gets, is known not to fit."""
        refused = _lowest(self._own.refused, self._shared.refused)
        if refused is None or _least_size(question) < HOPELESS_SHARE * refused:
            return
        if self._cause and is_rate_limit(self._cause):
            raise self._cause
        raise CandidatesTooLong(
            gettext_noop("The candidates are too long for the verifier's context window."),
            cause=self._cause.failure if self._cause else None,
        )

    def was_cut(self, question: Question, usage: Usage) -> bool:
        """Whether the provider read only a part of the prompt, as Ollama does without a word."""
        read = usage.input
        cut_at = _lowest(self._own.cut_at, self._shared.cut_at)
        at_known_cut = cut_at is not None and abs(read - cut_at) <= 4
        most_sent = read if at_known_cut else max(2 * read, TELLING_TOKENS)
        if read < SMALLEST_WINDOW or size_of(question) <= most_sent:
            return False
        sent = _least_size(question, image_tokens=0)  # a model that takes no images is sent none
        if sent <= most_sent:
            return False
        message = gettext_noop(
            "The provider read only %(tokens)s tokens of the prompt. Raise the model's context "
            "length; for Ollama, set OLLAMA_CONTEXT_LENGTH."
        )
        # Ollama keeps half of its window, so a prompt of twice what it kept may still fit whole.
        limit = PromptLimit(refused=min(sent, 2 * read), aim=read, cut_at=read)
        self._learn(question, limit, PromptCut(message, {"tokens": read}))
        return True

    def refused(self, question: Question, error: LavError) -> None:
        sent, stated = _least_size(question), stated_limit(error)
        if stated and stated < sent:
            self._learn(question, PromptLimit(refused=stated), error)
        else:
            self._learn(question, PromptLimit(refused=sent, aim=size_of(question) // 2), error)

    def _learn(self, question: Question, limit: PromptLimit, cause: LavError) -> None:
        assert limit.refused is not None
        self._cause = cause
        limit.aim = _lowest(limit.aim, int(USABLE_SHARE * limit.refused))
        _tighten(self._own, limit)
        # An image may be refused for its bytes, whatever the model's window.
        if _least_size(question) >= TELLING_TOKENS and not any(p.image for p in question.parts):
            # A rate limit has to keep failing in the open, so that the verifier is paused.
            _tighten(self._shared, replace(limit, refused=None) if is_rate_limit(cause) else limit)


def _tighten(known: PromptLimit, new: PromptLimit) -> None:
    known.refused = _lowest(known.refused, new.refused)
    known.aim = _lowest(known.aim, new.aim)
    known.cut_at = _lowest(known.cut_at, new.cut_at)


def _lowest(*limits: int | None) -> int | None:
    return min((limit for limit in limits if limit is not None), default=None)
