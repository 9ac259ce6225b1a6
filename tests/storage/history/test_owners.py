import socket
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from tests.storage.history.records import finished, store
from verifier.storage.history.models import StoredRun
from verifier.storage.history.owners import this_process, watch_owners

pytestmark = pytest.mark.django_db


def outcome_after_watch(owner, silent_seconds, **fields):
    store(finished(outcome="running", owner=owner, **fields))
    StoredRun.objects.update(heartbeat=datetime.now(UTC) - timedelta(seconds=silent_seconds))
    watch_owners()
    return StoredRun.objects.get().outcome


def test_this_process_vouches_for_its_runs():
    assert outcome_after_watch(this_process(), 60) == "running"


def test_a_run_from_before_a_restart_under_the_same_process_id_is_interrupted():
    created = datetime(2020, 1, 1, tzinfo=UTC)
    assert outcome_after_watch(this_process(), 60, created=created) == "interrupted"


def test_the_runs_of_a_dead_process_on_this_machine_are_interrupted_at_once():
    with subprocess.Popen([sys.executable, "-c", ""]) as process:
        process.wait()
    assert outcome_after_watch(f"{socket.gethostname()}:{process.pid}", 0) == "interrupted"


@pytest.mark.parametrize(("silent_seconds", "outcome"), [(5, "running"), (60, "interrupted")])
def test_another_machines_runs_are_interrupted_once_it_falls_silent(silent_seconds, outcome):
    assert outcome_after_watch("elsewhere:1", silent_seconds) == outcome
