from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cluster.services import running_postgres, running_redis
from tests.lavsite.places import TOKEN
from tests.support.server import UPSTREAM_KEY, Lav


@pytest.fixture(scope="package")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture(scope="package")
def redis(tmp_path_factory):
    with running_redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def shared(postgres, redis):
    """The variables of a new, empty installation."""
    return {
        "LAV_DATABASE_URL": postgres.new_database(),
        "LAV_REDIS_URL": f"redis://127.0.0.1:{redis.port}",
        "LAV_TOKEN": TOKEN,
    }


@pytest.fixture
def start_workers(provider, shared, tmp_path_factory):
    """Two workers that start at the same moment and share no folder, as on two machines."""
    started = []

    def start(**variables):
        route = {"LAV_UPSTREAM_URL": provider.url, "LAV_UPSTREAM_MODEL": "gen"}
        variables |= route | shared | {"LAV_UPSTREAM_KEY": UPSTREAM_KEY}
        started.extend(Lav(tmp_path_factory.mktemp("worker"), **variables) for _ in range(2))
        with ThreadPoolExecutor() as pool:
            return list(pool.map(Lav.start, started))

    yield start
    for worker in started:
        worker.kill()


@pytest.fixture
def workers(start_workers):
    return start_workers()
