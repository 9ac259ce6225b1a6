"""Translation without Django. Messages stay English until the app installs a catalogue.

The functions have gettext's names, so that `makemessages` finds their messages.
"""

from collections.abc import Callable
from dataclasses import dataclass

#: From a context, which may be blank, and an English message to the current language's.
Translator = Callable[[str, str], str]

_translator: Translator | None = None


def install(translator: Translator) -> None:
    global _translator
    _translator = translator


@dataclass(frozen=True)
class LazyText:
    """Translated each time that it is shown."""

    context: str
    message: str

    def __str__(self) -> str:
        return _translator(self.context, self.message) if _translator else self.message


def gettext(message: str) -> str:
    return _translator("", message) if _translator else message


def gettext_lazy(message: str) -> LazyText:
    return LazyText("", message)


def pgettext_lazy(context: str, message: str) -> LazyText:
    return LazyText(context, message)


def gettext_noop(message: str) -> str:
    """Marks a message that is stored in English and translated when it is shown."""
    return message
