"""The kinds of value that a setting can hold. Each checks JSON, and reads and writes form text."""

import math
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, TypeGuard
from urllib.parse import urlsplit

from verifier.core.i18n import gettext as _


def _is_number(value: object) -> TypeGuard[float]:
    return type(value) in (int, float)


class Kind(ABC):
    @abstractmethod
    def clean(self, value: object) -> Any:
        """The value to keep for this JSON value. Raises ValueError, saying what is expected."""

    @abstractmethod
    def schema(self) -> dict[str, Any]: ...

    def load(self, stored: Any) -> Any:
        """The value for what `clean` once kept. It is not checked, since limits may change."""
        return stored

    def parse(self, text: str) -> object:
        """The JSON value that a form's text stands for. `clean` refuses what stands for none."""
        return text

    def format(self, value: Any) -> str:
        return str(value)


class Toggle(Kind):
    def clean(self, value: object) -> bool:
        if not isinstance(value, bool):
            raise ValueError(_("Must be true or false."))
        return value

    def schema(self) -> dict[str, Any]:
        return {"type": "boolean"}

    def parse(self, text: str) -> object:
        return {"true": True, "on": True, "false": False}.get(text.strip().lower(), text)

    def format(self, value: bool) -> str:
        return "true" if value else "false"


@dataclass(frozen=True)
class Number(Kind):
    least: int
    most: int

    def clean(self, value: object) -> float:
        if not _is_number(value) or not self.least <= value <= self.most:
            raise ValueError(_("Must be a number from %(least)s to %(most)s.") % vars(self))
        return value

    def schema(self) -> dict[str, Any]:
        return {"type": "number", "minimum": self.least, "maximum": self.most}

    def parse(self, text: str) -> object:
        try:
            return float(text)
        except ValueError:
            return text

    def format(self, value: float) -> str:
        return str(value).removesuffix(".0")


class Integer(Number):
    def clean(self, value: object) -> int:
        if not _is_number(value) or not self.least <= value <= self.most or value % 1:
            raise ValueError(_("Must be a whole number from %(least)s to %(most)s.") % vars(self))
        return int(value)

    def schema(self) -> dict[str, Any]:
        return super().schema() | {"type": "integer"}


@dataclass(frozen=True)
class Choice(Kind):
    options: tuple[str, ...]

    def clean(self, value: object) -> str:
        if not isinstance(value, str) or value not in self.options:
            raise ValueError(_("Must be one of: %s.") % ", ".join(self.options))
        return value

    def schema(self) -> dict[str, Any]:
        return {"type": "string", "enum": list(self.options)}


@dataclass(frozen=True)
class Text(Kind):
    longest: int = 200

    def clean(self, value: object) -> str:
        if not isinstance(value, str) or len(value) > self.longest:
            raise ValueError(_("Must be text of at most %s characters.") % self.longest)
        return value.replace("\r\n", "\n").strip()

    def schema(self) -> dict[str, Any]:
        return {"type": "string", "maxLength": self.longest}


class RouteName(Text):
    """Blank, or a route. The store checks that it exists."""


class ModelName(Text):
    pass


class Url(Text):
    """Blank, or an HTTP address. It is shown on pages, so it cannot hold a password."""

    def clean(self, value: object) -> str:
        url = super().clean(value)
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if url and (not valid or not url.isprintable() or " " in url or "@" in parts.netloc):
            raise ValueError(_("Must be an http:// or https:// URL, with no user or password."))
        return url


class Rubric(Text):
    """A preset's name, or the user's own criteria. Named criteria become a line of text each."""

    def clean(self, value: object) -> str:
        if isinstance(value, dict):
            parts = [*value, *value.values()]
            if not parts or not all(isinstance(part, str) and part.strip() for part in parts):
                raise ValueError(_("Each criterion needs a name and a description."))
            value = "\n".join(f"{name.strip()}: {text.strip()}" for name, text in value.items())
        return super().clean(value)

    def schema(self) -> dict[str, Any]:
        named = {"type": "object", "additionalProperties": {"type": "string"}}
        return {"anyOf": [super().schema(), named]}


class ModelList(Kind):
    LONGEST = 16

    def clean(self, value: object) -> tuple[str, ...]:
        if not isinstance(value, list | tuple) or len(value) > self.LONGEST:
            raise ValueError(_("Must be a list of at most %s model names.") % self.LONGEST)
        return tuple(name for name in map(ModelName().clean, value) if name)

    def load(self, stored: list[str]) -> tuple[str, ...]:
        return tuple(stored)

    def schema(self) -> dict[str, Any]:
        return {"type": "array", "items": ModelName().schema(), "maxItems": self.LONGEST}

    def parse(self, text: str) -> object:
        return [name for name in re.split(r"[,，\n]", text) if name.strip()]

    def format(self, value: tuple[str, ...]) -> str:
        return ", ".join(value)


class PriceList(Kind):
    """`{model: {part: price}}` for a million tokens. As text, a line for each model."""

    PARTS = ("input", "output", "cached", "cache_write")
    LONGEST = 1000

    def clean(self, value: object) -> dict[str, dict[str, float]]:
        if not isinstance(value, dict):
            raise ValueError(_("Must give prices by model."))
        if len(value) > self.LONGEST:
            raise ValueError(_("Must give prices for at most %s models.") % self.LONGEST)
        for model, prices in value.items():
            ModelName().clean(model)
            if not (
                isinstance(prices, dict)
                and {"input", "output"} <= prices.keys() <= set(self.PARTS)
                and all(_is_number(p) and 0 <= p < math.inf for p in prices.values())
            ):
                raise ValueError(
                    _("%s needs an input and an output price, and may have two for the cache.")
                    % model
                )
        return value

    def schema(self) -> dict[str, Any]:
        prices = {part: {"type": "number", "minimum": 0} for part in self.PARTS}
        entry = {"type": "object", "properties": prices, "required": ["input", "output"]}
        return {"type": "object", "additionalProperties": entry, "maxProperties": self.LONGEST}

    def parse(self, text: str) -> object:
        number = Number(0, 0).parse
        rows = (line.split() for line in text.splitlines() if line.strip())
        return {
            model: dict(zip((*self.PARTS, "surplus"), map(number, prices), strict=False))
            for model, *prices in rows
        }

    def format(self, value: dict[str, dict[str, float]]) -> str:
        return "\n".join(" ".join([model, *self._in_order(row)]) for model, row in value.items())

    def _in_order(self, prices: dict[str, float]) -> list[str]:
        """A price that is left out is the input's, and must be spelled if another follows it."""
        parts = self.PARTS[: max(map(self.PARTS.index, prices)) + 1]
        return [Number(0, 0).format(prices.get(part, prices["input"])) for part in parts]
