"""What went wrong, in a form that can be stored, translated and redacted."""

from msgspec import Struct
from msgspec.structs import replace

from verifier.core.i18n import gettext as _
from verifier.core.i18n import gettext_noop

_REDACTED = gettext_noop("The error's text was not stored, since it may quote the conversation.")


class Failure(Struct, frozen=True, omit_defaults=True):
    """`message` and `values` are LAV's own words. Only `detail` may quote a conversation."""

    code: str
    message: str = ""  # in English, marked with gettext_noop
    values: dict[str, str | int] = {}  # for the message's placeholders
    detail: str = ""  # what the provider said
    cause: "Failure | None" = None

    def __str__(self) -> str:
        """All of it, in the current language."""
        text = self.summary
        if text and self.detail:
            text = _("%(message)s: %(detail)s") % {
                "message": text.rstrip(".。"),
                "detail": self.detail,
            }
        return " ".join(filter(None, [text or self.detail, str(self.cause or "")]))

    @property
    def summary(self) -> str:
        text = self.message and _(self.message)
        return text % self.values if self.values else text

    def redacted(self) -> "Failure":
        cause = self.cause and self.cause.redacted()
        if self.detail:
            cause = Failure("redacted", _REDACTED, cause=cause)
        return replace(self, detail="", cause=cause)

    def within(self, code: str, message: str) -> "Failure":
        """The wider failure of which this is the cause."""
        return Failure(code, message, cause=self)
