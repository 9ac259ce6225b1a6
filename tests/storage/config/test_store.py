import dataclasses

import pytest

from verifier.core.errors import Conflict, InvalidRequest
from verifier.core.routes.route import Route
from verifier.core.settings.declaration import SETTINGS
from verifier.storage.config.models import ROUTE_COLUMNS, SavedSetting
from verifier.storage.config.store import ConfigStore
from verifier.storage.sessions.models import SessionOverride

URL = "https://provider.example/v1"


@pytest.fixture
def store(db):
    return ConfigStore()


@pytest.mark.parametrize("key", SETTINGS)
def test_a_default_survives_a_form(key):
    kind, default = SETTINGS[key].kind, SETTINGS[key].default
    assert kind.clean(kind.parse(kind.format(default))) == default


@pytest.mark.parametrize("value", [True, "3", 2.5, -1, 17, float("nan"), 10**400, [3]])
def test_a_count_must_be_a_whole_number_in_range(store, value):
    with pytest.raises(InvalidRequest, match="numCandidates: Must be a whole number from 0 to 16"):
        store.save_settings({"numCandidates": value})


def test_prices_are_read_from_lines():
    kind = SETTINGS["prices"].kind
    assert kind.clean(kind.parse("big 2 8 0.5\r\n\r\nsmall 0.1 0.4")) == {
        "big": {"input": 2, "output": 8, "cached": 0.5},
        "small": {"input": 0.1, "output": 0.4},
    }
    for line in ("big 2", "big 1 2 3 4 5", "big 1,5 2", "big -1 2"):
        with pytest.raises(ValueError, match="big needs"):
            kind.clean(kind.parse(line))


def test_only_a_true_conflict_is_refused(store):
    store.save_settings({"repeats": 4})
    store.save_settings({"repeats": 4, "pivots": 1}, expected={"repeats": None, "pivots": None})
    with pytest.raises(Conflict) as raised:
        store.save_settings({"repeats": 5, "seed": 9}, expected={"repeats": None, "seed": None})
    assert raised.value.current == {"repeats": 4}
    assert store.refresh().settings.seed == 0


def test_a_subagent_follows_its_parent_unless_it_has_its_own_value(store):
    store.save_session("parent", {"enabled": False, "repeats": 3})
    store.save_session("child", {"repeats": 1})
    settings = store.current.settings_for("child", "parent")
    assert (settings.enabled, settings.repeats) == (False, 1)


@pytest.mark.parametrize("field", ["url", "messages_url"])
def test_a_stored_key_never_follows_a_changed_url(store, field):
    store.save_route(Route(name="mine", url=URL, key="sk-secret"), new=True)
    store.save_route(Route(name="mine", url=URL + "/", model="big"), new=False)
    assert store.current.routes.default.key == "sk-secret"
    moved = {"url": URL, field: "https://elsewhere.example"}
    with pytest.raises(InvalidRequest, match="key: Enter the key again"):
        store.save_route(Route(name="mine", **moved), new=False)


@pytest.mark.parametrize(
    "fields",
    [
        {"name": "local"},
        {"name": "Has Space"},
        {"url": "provider.example"},
        {"url": "https://user:secret@provider.example"},
        {"url": "https://provider.example/v1?key=secret"},
        {"key": "two\nlines"},
        {"key_variable": "LAV_TOKEN"},
        {"concurrency": -1},
    ],
)
def test_a_bad_route_names_its_field(store, fields):
    with pytest.raises(InvalidRequest) as raised:
        store.save_route(Route(**{"name": "mine", "url": URL, **fields}), new=True)
    assert raised.value.fields.keys() == fields.keys()


def test_a_route_that_settings_name_cannot_be_deleted(store):
    store.save_route(Route(name="mine", url=URL), new=True)
    store.save_session("one", {"candidateModels": ["big@mine"]})
    with pytest.raises(InvalidRequest, match=r"Candidate models \(session “one”\)"):
        store.delete_route("mine")
    store.save_session("one", {"candidateModels": None})
    store.delete_route("mine")
    assert list(store.current.routes.routes) == ["local"]


def test_a_stored_value_loads_although_it_could_not_be_saved_today(db):
    SavedSetting("numCandidates", 99).save()
    SessionOverride("old", {"criteria": "x" * 9000}).save()
    store = ConfigStore()
    store.save_settings({"seed": 1})
    store.save_session("old", {"seed": 2})
    settings = store.current.settings_for("old")
    assert (settings.num_candidates, len(settings.criteria), settings.seed) == (99, 9000, 2)


def test_every_field_of_a_route_is_stored(store):
    route = Route(name="mine", url=URL, serves=("chat",), model_map={"claude-*": "big"})
    store.save_route(route, new=True)
    assert store.current.routes.named("mine") == route
    assert {field.name for field in dataclasses.fields(Route)} == {*ROUTE_COLUMNS, "from_file"}
