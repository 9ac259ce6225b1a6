import pytest

from tests.lavsite.callers import answer_of
from tests.support.provider import BEST_ANSWER
from verifier.core.errors import InvalidRequest
from verifier.core.routes.route import Route
from verifier.storage.config.file import read_config_file
from verifier.storage.config.store import ConfigStore

URL = "http://127.0.0.1:1/v1"
ROUTE = f'[routes.main]\nurl = "{URL}"\n'


@pytest.fixture
def write(tmp_path):
    def write_file(text):
        (tmp_path / "lav.toml").write_text(text, encoding="utf-8")
        return str(tmp_path / "lav.toml")

    return write_file


def test_a_server_runs_on_the_files_routes_and_settings(unstarted, provider, write):
    unstarted.env |= {"MAIN_KEY": "sk-main", "JUDGE_KEY": "sk-judge", "LAV_NUM_CANDIDATES": "5"}
    unstarted.env["LAV_CONFIG"] = write(f"""
        [settings]
        verifierProvider = "judge"
        schedule = "full"
        echoTau = 0.5

        [routes.main]
        url = "{provider.url}/"
        key_variable = "MAIN_KEY"

        [routes.judge]
        url = "{provider.url}"
        key_variable = "JUDGE_KEY"
        model = "strict"
        serves = ["chat"]
    """)
    lav = unstarted.start()
    try:
        assert answer_of(lav.chat()) == BEST_ANSWER
        everything = lav.http.get("/api/settings").json()
        refusal = lav.http.patch("/api/settings", json={"schedule": "adaptive", "seed": 1})
        assert lav.set(**everything) == everything
    finally:
        lav.stop()
    used = {(call.is_verdict, call.key, call.body["model"]) for call in provider.calls}
    assert used == {(False, "sk-main", "gen"), (True, "sk-judge", "strict")}
    assert (everything["schedule"], everything["echoTau"]) == ("full", 0.5)
    assert refusal.json()["error"]["fields"] == {"schedule": "The config file sets this."}
    assert "LAV_NUM_CANDIDATES is ignored" in lav.log and "Set numCandidates" in lav.log


@pytest.mark.parametrize(
    ("text", "key", "hint"),
    [
        ("[settings]\nnumCandidates = 99", "settings.numCandidates", "whole number"),
        ("[settings]\nnum_candidates = 2", "settings.num_candidates", "mean numCandidates?"),
        ("[settings]\ncriteria = 2027-01-01", "settings.criteria", "Must be"),
        ("[setting]\nseed = 1", "setting", "mean settings?"),
        ("settings = 1", "settings", "Must be a table"),
        ("[routes]\nmain = 'hush'", "routes.main", "Must be a table"),
        ("[routes.main]\nmodel = 'big'", "routes.main.url", "http://"),
        (ROUTE.replace("main", "local"), "routes.local", "reserved"),
        (ROUTE + "key = 'hush'", "routes.main.key", "key_variable"),
        (ROUTE + "key_variable = 'sk-hush'", "routes.main.key_variable", "capitals"),
        (ROUTE + "concurrency = 'hush'", "routes.main.concurrency", "Expected `int`"),
        (ROUTE + "modle = 'big'", "routes.main.modle", "mean model?"),
        (
            f"{ROUTE}default = true\n{ROUTE.replace('main', 'two')}default = true",
            "routes.two.default",
            "Only one",
        ),
        ("key = hush", "file", "line 1"),
    ],
)
def test_a_mistake_is_named_by_its_key_and_no_value_is_quoted(write, text, key, hint):
    with pytest.raises(InvalidRequest) as raised:
        read_config_file(write(text))
    assert list(raised.value.fields) == [key]
    assert hint in raised.value.fields[key] and "hush" not in str(raised.value)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("[settings]\nrepeats = 0", "settings.repeats: Must be"),
        ("[settings]\nverifierProvider = 'other'", "settings.verifierProvider: Must be one of"),
        (ROUTE + "key_variable = 'UNSET'", "routes.main.key_variable: That variable is not set"),
        (None, "No such file"),
    ],
)
def test_a_mistake_stops_startup(unstarted, write, text, hint):
    unstarted.env["LAV_CONFIG"] = write(text) if text else "missing.toml"
    done = unstarted.command("serve", "--port", 0, timeout=60)
    assert done.returncode == 1
    assert hint in done.stderr and "Traceback" not in done.stderr


def test_the_file_hides_saved_values_and_routes_but_keeps_them(db, settings, write):
    ConfigStore().save_settings({"seed": 1, "repeats": 1})
    ConfigStore().save_route(Route(name="main", url=URL, model="saved", key="sk-1"), new=True)
    settings.LAV_CONFIG = write(f"[settings]\nseed = 2\n{ROUTE}")
    store = ConfigStore()
    assert (store.current.settings.seed, store.current.settings.repeats) == (2, 1)
    assert store.current.routes.default == Route(name="main", url=URL, from_file=True)
    with pytest.raises(InvalidRequest, match="config file"):
        store.delete_route("main")
    with pytest.raises(InvalidRequest, match="config file"):
        store.save_route(Route(name="main", url=URL), new=False)

    settings.LAV_CONFIG = ""
    config = ConfigStore().current
    assert (config.settings.seed, config.routes.default.model) == (1, "saved")


@pytest.mark.parametrize(("marked", "default"), [("", "saved"), ("default = true", "main")])
def test_only_a_marked_route_displaces_a_saved_default(db, settings, write, marked, default):
    ConfigStore().save_route(Route(name="saved", url=URL), new=True)
    settings.LAV_CONFIG = write(ROUTE + marked)
    config = ConfigStore().current
    assert (config.routes.default.name, config.default_is_fixed) == (default, bool(marked))


def test_a_new_saved_route_does_not_displace_the_files(db, settings, write):
    settings.LAV_CONFIG = write(ROUTE)
    store = ConfigStore()
    store.save_route(Route(name="saved", url=URL), new=True)
    assert store.current.routes.default.name == "main"
