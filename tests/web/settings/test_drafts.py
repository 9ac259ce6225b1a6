import pytest

from verifier.core.settings.declaration import SETTINGS
from verifier.web.settings.cards.drafts import Draft, Slot


def slot(stored=None, key="repeats", source=""):
    return Slot(SETTINGS[key], stored, SETTINGS[key].default, source)


def typed(text, then, now=None, action=""):
    key = then.setting.key
    posted = {f"{key}.began": Draft.clean(then).began} | ({} if text is None else {key: text})
    return Draft.read(now or then, posted, action)


@pytest.mark.parametrize("text", ["2", " 2 ", "2.0", "", "２"])
def test_the_default_typed_again_writes_nothing_and_is_not_rewritten(text):
    draft = typed(text, slot())
    assert (draft.dirty, draft.overridden, draft.text) == (False, False, text)


def test_an_override_equal_to_the_default_still_counts():
    assert Draft.clean(slot(2)).overridden
    assert typed("2", slot(4)).value == 2


def test_a_blank_removes_the_override():
    draft = typed(" ", slot(4))
    assert (draft.writes, draft.value, draft.effective) == (True, None, 2)


def test_reset_shows_the_default_and_stages_removal():
    draft = typed("4", slot(4), action="reset")
    assert (draft.text, draft.value, draft.resetting) == ("2", None, True)


def test_resetting_a_draft_with_nothing_stored_is_clean():
    draft = typed("4", slot(), action="reset")
    assert (draft.text, draft.dirty, draft.resetting) == ("2", False, False)


@pytest.mark.parametrize("text", ["nine", "9", "1.5", "nan", "inf"])
def test_an_invalid_draft_is_dirty_but_writes_nothing(text):
    draft = typed(text, slot(4))
    assert (draft.dirty, draft.writes, draft.overridden) == (True, False, False)
    assert draft.error == "Must be a whole number from 1 to 8."


def test_an_untouched_field_takes_the_new_value():
    draft = typed("2", slot(), slot(6))
    assert (draft.text, draft.dirty) == ("6", False)


@pytest.mark.parametrize(("now", "conflict"), [(4, False), (5, False), (6, True), (None, True)])
def test_only_a_different_change_to_the_same_field_conflicts(now, conflict):
    assert typed("5", slot(4), slot(now)).conflict is conflict


def test_a_switch_left_out_of_its_form_is_off():
    assert typed(None, slot(key="enabled")).value is False


def test_a_field_that_was_never_shown_is_left_alone():
    assert not Draft.read(slot(key="enabled"), {}).dirty


def test_a_session_can_pin_the_value_that_it_inherits():
    assert typed("2", slot(source="Default")).value == 2


def test_a_sessions_blank_override_survives_an_untouched_form():
    assert not typed("", slot("", "verifierModel", "Default")).dirty


def test_a_browsers_line_endings_are_no_edit():
    assert not typed("one\r\ntwo", slot("one\ntwo", "criteria")).dirty
