"""A child process that cannot start costs neither an answer nor a page."""

import pytest

from verifier.core.bounded import BoundedCall
from verifier.core.checks import schemas
from verifier.web.run import markdown


def test_a_schema_is_skipped_if_its_validator_cannot_start(monkeypatch, tmp_path):
    monkeypatch.setattr(schemas, "_SCRIPT", tmp_path / "missing.py")
    with pytest.raises(schemas.UnusableSchema):
        schemas._Pool().validate({"type": "object"}, {})


def test_text_is_shown_as_it_is_if_its_renderer_cannot_start(monkeypatch, tmp_path):
    monkeypatch.setattr(markdown, "_renderer", BoundedCall(tmp_path / "missing.py", 1))
    assert markdown.to_html("*No* renderer") == '<p class="verbatim">*No* renderer</p>'
