"""What a release stored opens whole: each reply that it gave is part of today's reply."""

import json

import psycopg
import pytest

from tests.cluster.services import running_postgres
from tests.releases import stored
from tests.releases.filling import ROUTES
from tests.support.server import Lav

VERSIONS = sorted(path.name for path in stored.FOLDER.glob("[0-9]*"))
#: Worked out for each reply, from the wording, the clock or the process.
NOT_STORED = {"explanation", "localModel", "budget"}


@pytest.fixture(
    scope="module",
    params=[(version, database) for version in VERSIONS for database in stored.DUMPS],
    ids="-".join,
)
def upgraded(request, tmp_path_factory):
    version, database = request.param
    dump = stored.read(version, stored.DUMPS[database])
    lav = Lav(tmp_path_factory.mktemp("upgraded"))
    if database == "sqlite":
        lav.home.mkdir()
        (lav.home / "lav.sqlite3").write_bytes(dump)
    else:
        lav.env["LAV_DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
        with psycopg.connect(lav.env["LAV_DATABASE_URL"]) as connection:
            connection.execute(dump)
    lav.expected = json.loads(stored.read(version, f"{database}.json.gz"))
    yield lav.start()
    lav.stop()


@pytest.fixture(scope="module")
def postgres():
    with running_postgres() as server:
        yield server


def losses(then, now, place):
    """Where `now` lacks or changes a value of `then`. It may have more keys."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then.keys() - NOT_STORED:
            yield from losses(then[key], now.get(key, "(absent)"), f"{place}.{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from losses(*pair, f"{place}[{index}]")
    elif then != now:
        yield f"{place}: {then!r:.200} became {now!r:.200}"


def without_bad_rows(reply):
    """Since 0.2.0, a download of results also lists the rows that could not be read."""
    if not isinstance(reply, list):
        return reply
    return [row for row in reply if "bad" not in (row.get("outcome"), row.get("state"))]


def test_every_reply_of_the_release_is_still_given(upgraded):
    found = [
        loss
        for path, then in upgraded.expected.items()
        for loss in losses(then, without_bad_rows(stored.reply(upgraded, path)), path)
    ]
    assert found == []


def test_the_database_holds_every_kind_and_outcome_of_run(upgraded):
    runs = [run for path, run in upgraded.expected.items() if path.startswith("/api/runs/")]
    outcomes = {"selected", "fallback", "passthrough", "failed", "cancelled", "interrupted"}
    assert {run["outcome"] for run in runs} == outcomes
    assert len({run["kind"] for run in runs}) == 3
    assert {"gateway", "api", "cli", "rejudge", "eval"} <= {run["origin"] for run in runs}
    assert any(run["user_pick"] for run in runs)
    assert not all(run["has_content"] for run in runs)


def test_every_page_of_a_stored_thing_opens(upgraded):
    paths = ["/runs/", "/insights/", "/settings/", "/sessions/?id=trip", "/eval/", "/judge/"]
    for path in upgraded.expected:
        if path.startswith("/api/runs/"):
            paths.append(f"{path.removeprefix('/api')}/")
        elif path.endswith(".csv"):
            paths.append(f"{path.rpartition('/')[0]}/")
    assert [path for path in paths if upgraded.http.get(path).status_code != 200] == []


def test_routes_and_reviews_are_whole(upgraded):
    printed = upgraded.python(
        "import json; from django.apps import apps\n"
        "answers = apps.get_model('verifier.Review').objects.values_list('answer', flat=True)\n"
        "routes = {name: vars(route) for name, route in config.current.routes.routes.items()}\n"
        "print(json.dumps([sorted(answers), routes, config.current.routes.default.name]))"
    )
    answers, routes, default = json.loads(printed)
    assert (answers, default) == (["pick", "skip", "tie"], "spare")
    assert list(losses({route["name"]: route for route in ROUTES}, routes, "routes")) == []
