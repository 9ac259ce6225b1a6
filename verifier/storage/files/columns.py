"""Works out what each column of a file is for, from its name."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

UNUSED = "unused"

_BRACKETED = re.compile(r"\s*[(\[].*[)\]]\s*")
# `Reply 1 score` is about a reply, whereas `Reply 1 (edited)` is one.
_ABOUT_ANOTHER = re.compile(
    r"[\W_]*(?:score|rating|rank|label|correct|is.correct|note|comment|model|name|source|author"
    r"|id|length|token|time|cost|reason|feedback)s?(?![a-z])(?!\W+\w\W*$)"
)


@dataclass(frozen=True)
class Role:
    """What a column can be for. Of columns that compete, the earlier of `names` wins."""

    key: str
    label: "StrOrPromise"
    names: tuple[str, ...] = ()
    stems: tuple[str, ...] = ()  # of numbered or lettered columns; a blank one allows A, B, C

    @cached_property
    def ranks(self) -> dict[str, int]:
        return {column_key(name): rank for rank, name in enumerate((self.key, *self.names))}


ID = Role(
    "id", _("Id"), ("question id", "row id", "case id", "uid", "unique id", "task id", "编号")
)


@dataclass(frozen=True)
class Use:
    """The role that one column has."""

    role: str
    rank: int = 0
    number: int | None = None  # 2 for `candidate 2` and `candidate B`
    lettered: bool = False
    is_chosen: bool = False  # by the user


@dataclass(frozen=True)
class Column:
    """How a column was understood, to show before anything is paid for."""

    name: str
    role: str  # UNUSED unless a row was read from it
    sample: str
    is_chosen: bool


def column_key(name: str) -> str:
    """The same for `User Message` and `user_message`."""
    return re.sub(r"[\W_]+", "", _folded(name))


def assign(
    names: Sequence[str], roles: Sequence[Role], chosen: Mapping[str, str]
) -> dict[str, Use]:
    """The columns that have a role. `chosen` gives the user's, by the column's name."""
    uses = {name: use for name in names if (use := _guess(name, names, roles))}
    for name, use in list(uses.items()):
        # Beside `candidate 1`, an `answer 1` is something else.
        rivals = (u for u in uses.values() if (u.role, u.number) == (use.role, use.number))
        if use.number is not None and any(rival.rank < use.rank for rival in rivals):
            del uses[name]
    uses |= {name: Use(role, rank=-1, is_chosen=True) for name, role in chosen.items()}
    return {name: uses[name] for name in names if name in uses}


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip()


def _guess(name: str, names: Sequence[str], roles: Sequence[Role]) -> Use | None:
    key, folded = column_key(name), _folded(name)
    for role in roles:
        if key in role.ranks:
            return Use(role.key, role.ranks[key])
    for role in roles:
        for rank, stem in enumerate(role.stems):
            if (use := _numbered(folded, stem, role.key, rank)) and (stem or _has_a_and_b(names)):
                return use
    base, *noted = _BRACKETED.split(folded)
    if not noted or _ABOUT_ANOTHER.match(folded, len(base)):
        return None
    # `Response (GPT)` beside `Response (Claude)` is a list, in the file's order.
    alike = [n for n in names if _BRACKETED.split(_folded(n))[:-1] == [base]]
    for role in roles:
        if base in role.stems and len(alike) > 1:
            return Use(role.key, number=alike.index(name) + 1, lettered=True)
    key = column_key(base)
    return next((Use(r.key, len(r.ranks) + r.ranks[key]) for r in roles if key in r.ranks), None)


def _numbered(folded: str, stem: str, role: str, rank: int) -> Use | None:
    if not stem:
        pattern = r"(?P<mark>[a-j])(?P<note>)"
    else:
        letter = "|[a-p](?![a-z])" if len(stem) > 1 else ""
        pattern = rf"{stem}[\W_]*(?P<mark>[0-9]{{1,3}}(?![0-9]){letter})(?P<note>[\W_].*)?"
    found = re.fullmatch(pattern, folded, re.DOTALL)
    if not found or _ABOUT_ANOTHER.match(found["note"] or ""):
        return None
    mark = found["mark"]
    number = int(mark) if mark.isdecimal() else ord(mark) - ord("a") + 1
    return Use(role, rank, number, lettered=mark.isalpha())


def _has_a_and_b(names: Sequence[str]) -> bool:
    return {"a", "b"} <= set(map(_folded, names))
