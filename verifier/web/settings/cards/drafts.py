"""One field of a card: what is stored, what was typed, and what a save would do.

The server keeps no drafts. Beside each input, the form carries back digests of the text and the
stored value that the edit began from. They tell an edit from a change made elsewhere.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from verifier.core.settings import kinds
from verifier.core.settings.declaration import Setting


class Secret(kinds.Text):
    """Typed, but never shown."""

    def format(self, value: str) -> str:
        return ""


@dataclass(frozen=True)
class Slot:
    """A setting in the layer that a card edits."""

    setting: Setting
    stored: Any  # None where this layer has no value
    inherited: Any
    #: Names the layer that `inherited` comes from. Such a slot is shown blank while it inherits.
    source: str = ""
    #: Stands for a stored value that is never shown, and changes when that does.
    stamp: str = ""
    locked: bool = False  # by the config file

    @property
    def is_switch(self) -> bool:
        return isinstance(self.setting.kind, kinds.Toggle) and not self.source

    def text_for(self, stored: Any) -> str:
        if stored is None and self.source:
            return ""
        return self.setting.kind.format(self.inherited if stored is None else stored)


@dataclass
class Draft:
    slot: Slot
    text: str = field(repr=False)
    began: str
    value: Any = field(repr=False)  # what the layer would hold after a save
    resetting: bool = False
    conflict: bool = False
    unreadable: bool = False
    error: str = ""

    @classmethod
    def clean(cls, slot: Slot) -> "Draft":
        return cls(slot, slot.text_for(slot.stored), _state(slot), slot.stored)

    @classmethod
    def read(cls, slot: Slot, posted: Mapping[str, Any], action: str = "") -> "Draft":
        """`action` is reset, or mine or theirs to settle a conflict."""
        key, now = slot.setting.key, _state(slot)
        began = posted.get(f"{key}.began", now)
        # A switch that is off is left out of its form.
        text = posted.get(key, "false" if slot.is_switch and f"{key}.began" in posted else None)
        resetting = action == "reset" or f"{key}.reset" in posted
        if resetting:
            text = slot.text_for(None)
        if text is None or action == "theirs" or slot.locked:
            return cls.clean(slot)

        draft = cls(slot, text.replace("\r\n", "\n"), began, slot.stored, resetting)
        text_then, _, stored_then = began.partition(":")
        text_now, _, stored_now = now.partition(":")
        typed = digest(draft.text.strip())
        if not resetting and typed == text_then != text_now:
            return cls.clean(slot)
        if resetting or typed != text_then:
            draft._interpret()
        # Nobody can have seen a hidden value change, so even an earlier change is a conflict.
        if (draft.dirty or slot.stamp) and action != "mine":
            draft.conflict = draft.dirty and stored_then != stored_now
        else:
            draft.began, draft.resetting = now, resetting and draft.dirty
        return draft

    @classmethod
    def staged(cls, slot: Slot, posted: Mapping[str, Any], value: Any) -> "Draft":
        """As if `value` had been typed, or the field reset if that is its default."""
        key = slot.setting.key
        is_default = value == slot.inherited and not slot.source
        began = posted.get(f"{key}.began", _state(slot))
        typed = {key: slot.setting.kind.format(value), f"{key}.began": began}
        return cls.read(slot, typed, "reset" if is_default else "")

    def _interpret(self) -> None:
        slot, kind = self.slot, self.slot.setting.kind
        if self.resetting or not self.text.strip():
            self.value = None
            return
        try:
            value = kind.clean(kind.parse(self.text))
        except ValueError as error:
            self.unreadable, self.error = True, str(error)
            return
        retyped = slot.stored is None and not slot.source and value == slot.inherited
        self.value = None if retyped else value

    @property
    def key(self) -> str:
        return self.slot.setting.key

    @property
    def writes(self) -> bool:
        return bool(self.value != self.slot.stored)

    @property
    def dirty(self) -> bool:
        return self.writes or self.unreadable

    @property
    def overridden(self) -> bool:
        return self.value is not None and not self.unreadable

    @property
    def effective(self) -> Any:
        return self.slot.inherited if self.value is None else self.value


def _state(slot: Slot) -> str:
    text = slot.text_for(slot.stored).strip()
    return f"{digest(text)}:{slot.stamp or ('' if slot.stored is None else digest(text))}"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
