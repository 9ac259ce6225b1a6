"""Tells which tool call a streamed fragment belongs to. Providers mark that in several ways."""

from verifier.core.wire.chat.response import name_and_arguments
from verifier.core.wire.codec import is_json
from verifier.core.wire.merging import joined, merge
from verifier.core.wire.protocol import Json


class CallDrafts:
    def __init__(self) -> None:
        self.drafts: list[Json] = []
        self._open: dict[int | None, Json] = {}  # by index; None has the latest
        self._named_again: set[int] = set()  # by identity, once their arguments were whole

    def add(self, fragment: Json) -> Json:
        """Returns the draft that the fragment went into."""
        index = fragment.pop("index", None)
        new_id = fragment.pop("id", None) or ""
        draft = self._open.get(index)
        if draft is None or self._starts_another(draft, fragment, new_id, index):
            draft = {"id": ""}
            self.drafts.append(draft)
        draft["id"] = draft["id"] or new_id
        merge(draft, fragment)
        self._open[index] = self._open[None] = draft
        return draft

    def _starts_another(self, draft: Json, fragment: Json, new_id: str, index: int | None) -> bool:
        """Gemini leaves the index out, or gives every call the same one, and may give no ids."""
        name, arguments = name_and_arguments(fragment)
        if name and new_id and draft["id"]:
            return bool(new_id != draft["id"])
        if name and index is None and not new_id:
            return True
        if name and has_whole_arguments(draft):
            if name != name_and_arguments(joined(draft))[0]:
                return True
            self._named_again.add(id(draft))
        # Some providers repeat the name on every fragment, so only more arguments prove it.
        if id(draft) in self._named_again and arguments.strip():
            fragment["function"]["name"] = name_and_arguments(joined(draft))[0]
            return True
        return False


def has_whole_arguments(draft: Json) -> bool:
    pieces = (draft.get("function") or {}).get("arguments")
    if isinstance(pieces, dict):
        return True
    last = pieces[-1] if isinstance(pieces, list) else pieces or ""
    return (not last.strip() or last.rstrip().endswith("}")) and is_json(joined(pieces) or "")
