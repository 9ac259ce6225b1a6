"""A release's databases, and what that release answered about them."""

import csv
import gzip
import io
import json
from pathlib import Path

FOLDER = Path(__file__).parent
DUMPS = {"sqlite": "lav.sqlite3.gz", "postgresql": "postgresql.sql.gz"}


def read(version, name):
    return gzip.decompress((FOLDER / version / name).read_bytes())


def write(version, name, data):
    (FOLDER / version).mkdir(exist_ok=True)
    (FOLDER / version / name).write_bytes(gzip.compress(data, mtime=0))


def reply(lav, path):
    """The reply to a GET as JSON values, whichever of the three formats it has."""
    response = lav.http.get(path).raise_for_status()
    kind = response.headers["content-type"]
    if "csv" in kind:
        return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))
    if kind.startswith("application/json") and "jsonl" not in kind:
        return response.json()
    return [json.loads(line) for line in response.content.splitlines()]
