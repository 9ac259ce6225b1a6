import gc
import signal
import sqlite3
from contextlib import closing

import pytest

from tests.support.provider import ScriptedProvider
from tests.support.server import UPSTREAM_KEY, Lav
from verifier.services.runtime import get_runtime

#: A test that needs one of these starts a process of its own, or waits on real timers.
SLOW_FIXTURES = {"_lav", "_locked", "start_lav", "unstarted", "browser", "postgres", "upgraded"}
SLOW_FILES = ("tests/core/embedded/", "tests/benchmarks/", "tests/services/live/test_peers.py")


def pytest_configure():
    gc.set_threshold(20_000)  # as in LAV's own processes
    # A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames) or item.nodeid.startswith(SLOW_FILES):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def _provider():
    with ScriptedProvider() as provider:
        yield provider


@pytest.fixture
def provider(_provider):
    _provider.reset()
    return _provider


def _upstream(provider):
    return {
        "LAV_UPSTREAM_URL": provider.url,
        "LAV_UPSTREAM_KEY": UPSTREAM_KEY,
        "LAV_UPSTREAM_MODEL": "gen",
    }


@pytest.fixture(scope="session")
def _template(tmp_path_factory):
    lav = Lav(tmp_path_factory.mktemp("template"))
    lav.command("migrate").check_returncode()
    return lav.home / "lav.sqlite3"


@pytest.fixture(scope="module")
def _lav(_provider, _template, tmp_path_factory):
    """One for each file, since which files share a worker differs from run to run."""
    server = Lav(tmp_path_factory.mktemp("lav"), _template, **_upstream(_provider)).start()
    yield server
    server.stop()


@pytest.fixture
def lav(_lav, provider):
    """Shared within a file. Settings, overrides and routes are reset; history is not."""
    with closing(sqlite3.connect(_lav.home / "lav.sqlite3", timeout=20)) as database, database:
        for table in ("savedsetting", "sessionoverride", "savedroute"):
            database.execute(f"DELETE FROM verifier_{table}")
    _lav.set()  # any save makes the server reload
    return _lav


@pytest.fixture
def start_lav(provider, _template, tmp_path_factory):
    """Starts a server of the test's own, with these variables."""
    servers = []

    def start(*arguments, **env):
        servers.append(Lav(tmp_path_factory.mktemp("lav"), _template, **_upstream(provider) | env))
        return servers[-1].start(*arguments)

    yield start
    for server in servers:
        server.kill()


@pytest.fixture(autouse=True)
def _fresh_runtime():
    get_runtime.cache_clear()


@pytest.fixture
async def runtime(transactional_db, settings, provider):
    """A started runtime in this process."""
    for name, value in _upstream(provider).items():
        setattr(settings, name, value)
    runtime = get_runtime()
    await runtime.start()
    yield runtime
    await runtime.close()
