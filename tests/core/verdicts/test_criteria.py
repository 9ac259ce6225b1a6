import pytest

from verifier.core.verdicts.criteria import criteria_for


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("math", "maths"),
        (" Mathematics. ", "maths"),
        ("coding", "code"),
        ("cdoe", "code"),
        ("agents", "agent"),
        ("genral", "general"),
        ("writting", "writing"),
    ],
)
def test_a_near_miss_means_the_preset(written, meant):
    assert criteria_for(written, offers_tools=True) == meant


@pytest.mark.parametrize(
    "own", ["brevity", "gentle", "urgent", "Good code", "简洁", "code: tested"]
)
def test_anything_else_is_the_users_own_rubric(own):
    assert criteria_for(own, offers_tools=False) == own


def test_auto_follows_whether_tools_are_offered():
    assert [criteria_for("auto", tools) for tools in (True, False)] == ["agent", "general"]
