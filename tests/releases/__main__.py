"""Pins what a release stores: python -m tests.releases VERSION CHECKOUT_OF_THAT_RELEASE"""

import json
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.cluster.services import program, running_postgres
from tests.releases import stored
from tests.releases.filling import fill
from tests.support.provider import ScriptedProvider
from tests.support.server import UPSTREAM_KEY, Lav


def pin(version, checkout, database, provider, folder, **env):
    route = {"LAV_UPSTREAM_URL": provider.url, "LAV_UPSTREAM_MODEL": "gen"}
    lav = Lav(folder, LAV_UPSTREAM_KEY=UPSTREAM_KEY, PYTHONPATH=checkout, **route, **env)
    lav.manage = checkout / "manage.py"
    provider.reset()
    lav.start()
    try:
        evaluation, echo_file = fill(lav, provider)
        rows = (f"/api/runs?batch={batch}" for batch in (evaluation, echo_file))
        lists = ["/api/runs", "/api/runs?origin=eval", "/api/runs?q=杭州", *rows]
        runs = {run["id"] for path in lists for run in stored.reply(lav, path)["runs"]}
        paths = [
            *("/api/settings", "/api/status", "/api/sessions/trip", *lists),
            *(f"/api/runs/{run}" for run in sorted(runs)),
            *(f"/runs/export/?format={name}" for name in ("jsonl", "csv", "eval")),
            *(f"/eval/{evaluation}/{name}" for name in ("results.json", "rows.csv")),
            *(f"/judge/files/{echo_file}/results.{suffix}" for suffix in ("jsonl", "csv")),
        ]
        replies = {path: stored.reply(lav, path) for path in paths}
    finally:
        lav.stop()
    stored.write(version, f"{database}.json.gz", json.dumps(replies, indent=1).encode())
    return lav


def main(version, checkout):
    with ScriptedProvider() as provider, tempfile.TemporaryDirectory() as scratch:
        lav = pin(version, checkout, "sqlite", provider, Path(scratch))
        copy = Path(scratch, "copy")
        with closing(sqlite3.connect(lav.home / "lav.sqlite3")) as database:
            database.execute("VACUUM INTO ?", [str(copy)])
        stored.write(version, stored.DUMPS["sqlite"], copy.read_bytes())
        with running_postgres() as postgres:
            url = postgres.new_database()
            pin(version, checkout, "postgresql", provider, Path(scratch), LAV_DATABASE_URL=url)
            dump = subprocess.check_output([program("pg_dump"), "--inserts", "--no-owner", url])
        # Lines with a backslash first are for psql, and the test restores without it.
        statements = [line for line in dump.splitlines(True) if not line.startswith(b"\\")]
        stored.write(version, stored.DUMPS["postgresql"], b"".join(statements))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve())
