import json
import os
import socket
import stat
import sys
from importlib.metadata import version

import pytest

from lavsite.cli import COMMANDS
from lavsite.environment import BadVariable
from lavsite.home import prepare_home
from tests.lavsite.places import STATIC


@pytest.mark.parametrize(
    ("variables", "hint"),
    [
        ({"LAV_UPSTREAM_URL": "api.example.com/v1"}, "LAV_UPSTREAM_URL: Must be an http"),
        ({"LAV_UPSTREAM_URL": "https://me:hush@example.com"}, "no user name"),
        ({"LAV_UPSTREAM_KEY": "hush"}, "LAV_UPSTREAM_URL: Must be set"),
        ({"LAV_UPSTREAM_URL": "http://a/v1", "LAV_UPSTREAM_KEY": "Bearer hush"}, "_KEY: Must"),
        ({"LAV_TOKEN": "hush hush"}, "LAV_TOKEN: Must be ASCII"),
        ({"LAV_TOKN": "hush"}, "Did you mean LAV_TOKEN?"),
        ({"LAV_ALLOWED_HOSTS": "https://lav.example.com"}, "without scheme or port"),
        ({"LAV_DATABASE_URL": "mysql://me:hush@db/lav"}, "Must look like postgresql://"),
        ({"LAV_DATABASE_URL": "postgresql://me:hush@db"}, "database's name"),
        ({"LAV_REDIS_URL": "localhost:6379"}, "Must look like redis://"),
        ({"LAV_HTTPS": "sure"}, "LAV_HTTPS: Must be one of"),
        ({"LAV_DRAIN_SECONDS": "5m"}, "whole number"),
        ({"LAV_HOME": os.devnull}, "LAV_HOME: Cannot use"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_variable_stops_startup_with_a_hint_but_not_its_value(unstarted, variables, hint):
    unstarted.env |= variables
    done = unstarted.command("serve", "--port", 0, timeout=60)
    assert done.returncode == 1
    assert hint in done.stderr
    assert "Traceback" not in done.stderr and "hush" not in done.stderr


def test_a_taken_port_is_explained(unstarted):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = unstarted.command("serve", "--port", port)
    assert done.returncode == 1
    assert f"Port {port} is in use" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("arguments", [(), ("--help",)])
def test_help_lists_lavs_own_commands(unstarted, arguments):
    listed = unstarted.command(*arguments).stdout
    assert all(f"\n  {name} " in listed for name in COMMANDS)
    assert "makemigrations" not in listed


def test_the_version_is_lavs(unstarted):
    assert unstarted.command("--version").stdout == f"lav {version('lav')}\n"


def test_the_banner_says_where_lav_is_and_what_it_costs(start_lav):
    lav = start_lav()
    lav.set(numCandidates=5, schedule="full")
    lav.stop()
    banner = lav.start().log
    assert f"{lav.url}/\n" in banner and f"{lav.url}/v1" in banner
    assert "numCandidates=5" in banner and "5 candidates + up to 24 " in banner
    assert lav.env["LAV_UPSTREAM_KEY"] not in banner


def test_the_data_folder_is_private_and_names_the_server_while_it_runs(unstarted):
    lav = unstarted
    lav.home.mkdir()
    lav.home.chmod(0o755)
    lav.start()
    try:
        for path in (lav.home, *lav.home.rglob("*")):
            assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
        advertised = json.loads((lav.home / "server.json").read_text())
        assert advertised == {"url": lav.url, "token": "", "pid": lav.process.pid}
    finally:
        lav.stop()
    assert not (lav.home / "server.json").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="Needs Linux.")
def test_systemd_is_told_when_lav_is_ready(start_lav):
    name = f"lav-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0{name}")
        manager.settimeout(60)
        start_lav(NOTIFY_SOCKET=f"@{name}")
        assert manager.recv(100) == b"READY=1"


def test_processes_on_one_data_folder_share_a_secret_key(lav):
    code = "from django.conf import settings; print(settings.SECRET_KEY)"
    assert lav.python(code).strip() == (lav.home / "secret-key").read_text()


def test_a_browser_checks_static_files_each_time_and_mostly_keeps_them(lav):
    first = lav.http.get(STATIC)
    assert "max-age=0" in first.headers["cache-control"]
    assert lav.http.get(STATIC, headers={"If-None-Match": first.headers["etag"]}).status_code == 304


def test_a_data_folder_that_has_become_read_only_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("LAV_HOME", str(tmp_path))
    prepare_home()
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # root may write anywhere
    with pytest.raises(BadVariable, match=r"LAV_HOME: Cannot use .* read-only"):
        prepare_home()
