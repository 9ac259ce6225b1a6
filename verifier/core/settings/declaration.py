"""A setting is declared once, as a field of a group. Cards, API, MCP and docs derive from that."""

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self, TypeVar

from verifier.core.errors import InvalidRequest
from verifier.core.i18n import gettext as _
from verifier.core.settings.kinds import Kind

T = TypeVar("T")

#: Anything whose `str` is the text in the current language.
Label = object

#: Who is changing a setting: a person (cards, the API), an agent (MCP), or a session's override.
Editor = Literal["owner", "agent", "session"]


@dataclass(frozen=True)
class Setting:
    key: str
    attribute: str
    kind: Kind
    default: Any
    label: Label
    help: Label
    editors: frozenset[Editor]


#: Every setting of every installed app, by key.
SETTINGS: dict[str, Setting] = {}


def setting(kind: Kind, default: T, label: Label, help: Label) -> T:
    declared = {"kind": kind, "default": default, "label": label, "help": help}
    return dataclasses.field(default_factory=lambda: default, metadata=declared)


@dataclass(frozen=True)
class SettingsGroup:
    """The typed values of related settings. Subclass as a frozen dataclass, and `@register` it."""

    editors: ClassVar[frozenset[Editor]] = frozenset({"owner"})
    declared: ClassVar[dict[str, Setting]]

    @classmethod
    def resolve(cls, values: Mapping[str, Any]) -> Self:
        """The defaults, overridden by whichever of the clean `values` belong to this group."""
        return cls().overridden(values)

    def overridden(self, values: Mapping[str, Any]) -> Self:
        mine = {self.declared[key].attribute: values[key] for key in values if key in self.declared}
        return dataclasses.replace(self, **mine) if mine else self

    def by_key(self) -> dict[str, Any]:
        return {key: getattr(self, item.attribute) for key, item in self.declared.items()}


G = TypeVar("G", bound=SettingsGroup)


def register(group: type[G]) -> type[G]:
    group.declared = {}
    for field in dataclasses.fields(group):
        key = re.sub(r"_(\w)", lambda letter: letter[1].upper(), field.name)
        group.declared[key] = Setting(key, field.name, editors=group.editors, **field.metadata)
    SETTINGS.update(group.declared)
    return group


def load_values(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Saved values, or a past run's. They are not checked again, since limits apply on writing."""
    return {key: SETTINGS[key].kind.load(stored[key]) for key in stored if key in SETTINGS}


def clean_changes(changes: Mapping[str, object], editor: Editor) -> dict[str, Any]:
    """Checks all of `changes`, naming each bad one. None, meaning "inherit", stays None."""
    cleaned: dict[str, Any] = {}
    problems: dict[str, str] = {}
    for key, value in changes.items():
        if key not in SETTINGS:
            problems[key] = _("No such setting.")
        elif editor not in SETTINGS[key].editors:
            problems[key] = _("Only the dashboard or /api/settings can change this.")
        else:
            try:
                cleaned[key] = None if value is None else SETTINGS[key].kind.clean(value)
            except ValueError as error:
                problems[key] = str(error)
    if problems:
        raise InvalidRequest(problems)
    return cleaned
