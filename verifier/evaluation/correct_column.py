"""The `correct` column: one flag for each candidate."""

import re
import unicodedata

from django.utils.translation import gettext as _

from verifier.evaluation.answers import as_number
from verifier.storage.files.rows import RowError

# Spreadsheets save their own language's words for true and false.
_TRUE = {"true", "t", "yes", "y", "correct", "right", "wahr", "vrai", "verdadero", "是", "对"}
_FALSE = {"false", "f", "no", "n", "incorrect", "wrong", "falsch", "faux", "falso", "否", "错"}


def read_labels(items: list[object], candidates: int) -> tuple[bool, ...]:
    if len(items) == 1 and isinstance(items[0], str):
        items = list(re.split(r"\s*[,;|，]\s*|\s+", items[0].strip()))
    if len(items) != candidates:
        # A lone number could count from 0 or from 1, so it is not taken as a position.
        raise RowError(
            _(
                "“correct” needs true or false for each of the %(candidates)s candidates, "
                "such as [true, false]; it has %(flags)s."
            )
            % {"candidates": candidates, "flags": len(items)}
        )
    return tuple(map(_flag, items))


def _flag(item: object) -> bool:
    word = unicodedata.normalize("NFKC", str(item)).strip().casefold()
    if word in _TRUE or as_number(word) == 1:
        return True
    if word in _FALSE or as_number(word) == 0:
        return False
    raise RowError(_("“correct” holds “%s”, which is neither true nor false.") % str(item)[:40])
