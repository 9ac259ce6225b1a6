"""llama.cpp leaves out the indexes by which the OpenAI SDK puts a stream together."""

from collections.abc import Iterable, Iterator, Sequence

from verifier.core.wire.protocol import Frame, Json

_ITEM_ADDED = "response.output_item.added"
_OF_A_PART = ("response.content_part.", "response.output_text.", "response.reasoning_text.")


def lacks_indexes(frames: Sequence[Frame]) -> bool:
    return any(f.event == _ITEM_ADDED and '"output_index"' not in f.data for f in frames)


def with_indexes(events: Iterable[Json]) -> Iterator[Json]:
    items: dict[str, int] = {}
    parts: dict[str, int] = {}
    for event in events:
        kind, item = str(event.get("type")), event.get("item")
        item_id = str(item.get("id") if isinstance(item, dict) else event.get("item_id"))
        if kind == _ITEM_ADDED:
            items.setdefault(item_id, len(items))
        elif kind == "response.content_part.added":
            parts[item_id] = parts.get(item_id, -1) + 1
        if item_id in items:
            event.setdefault("output_index", items[item_id])
            if kind.startswith(_OF_A_PART):
                event.setdefault("content_index", parts.get(item_id, 0))
        yield event
