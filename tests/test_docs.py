"""Run with UPDATE_DOCS=1 to rewrite the table of settings."""

import json
import os
import re
from pathlib import Path

from verifier.core.settings import kinds
from verifier.core.settings.declaration import SETTINGS
from verifier.web.settings.presets import PRESETS

DOCS = Path(__file__).parents[1] / "docs"
TABLE = re.compile(r"^\| Key \| Values \|.*?\n\n", re.MULTILINE | re.DOTALL)


def values(kind):
    match kind:
        case kinds.Number():
            return f"{kind.least:,} to {kind.most:,}"
        case kinds.Choice():
            return ", ".join(f"`{option}`" for option in kind.options)
        case kinds.Rubric():
            return "string or object"
    return kind.schema()["type"]


def table():
    rows = [("Key", "Values", "Default", "Also set by", "Meaning"), ("---",) * 5]
    for _key, item in sorted(SETTINGS.items()):
        others = ", ".join(f"{editor}s" for editor in sorted(item.editors - {"owner"}))
        default = f"`{json.dumps(item.default)}`"
        rows.append((f"`{item.key}`", values(item.kind), default, others, str(item.help)))
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + "\n"


def test_the_table_of_settings_matches_the_declarations():
    page = DOCS / "settings.md"
    if os.environ.get("UPDATE_DOCS"):
        page.write_text(TABLE.sub(lambda _: table(), page.read_text("utf-8")), "utf-8")
    assert TABLE.search(page.read_text("utf-8"))[0] == table()


def test_every_preset_is_documented():
    page = (DOCS / "providers.md").read_text("utf-8")
    for preset in PRESETS:
        assert f"| {preset.label} | `{preset.route.url}` |" in page
