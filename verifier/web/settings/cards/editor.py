"""An editor is what a card edits. A form is an editor with the drafts that a browser sent."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Generic, Self, TypeVar

from asgiref.sync import sync_to_async
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from verifier.core.errors import Conflict, InvalidRequest
from verifier.services.runtime import get_runtime
from verifier.storage.config.snapshot import Config
from verifier.web.settings.cards.drafts import Draft, Slot
from verifier.web.settings.cards.widgets import Widget

#: The header that tells the page that its drafts are stored.
SAVED = "LAV-Saved"


class CardEditor(ABC):
    config: Config
    name: str  # starts the ids of its elements
    url: str
    template = "cards/body.html"
    layered = True  # its values override others
    advanced: tuple[str, ...] = ()
    unfolded = False  # its advanced fields start open

    @abstractmethod
    def slots(self) -> list[Slot]: ...

    @abstractmethod
    async def save(self, changes: Mapping[str, Any], expected: Mapping[str, Any]) -> None:
        """Writes all of `changes` or none. Raises InvalidRequest or Conflict."""

    def problems(self, changes: Mapping[str, Any]) -> Mapping[str, str]:
        """What is wrong with the changes so far, beyond what their kinds check."""
        return {}

    async def doubts(self, changes: Mapping[str, Any]) -> list[str]:
        """What to ask about before saving. Raises InvalidRequest for what cannot work."""
        return []

    def holds(self, changes: Mapping[str, Any]) -> bool:
        """Whether the changes are stored already, by a save whose reply was lost."""
        return not changes

    def staged(self, choice: str) -> Mapping[str, Any]:
        """The values that one of the card's choices stands for."""
        return {}

    def summary(self, values: Mapping[str, Any]) -> str:
        return ""

    async def extras(self, values: Mapping[str, Any], testing: bool) -> dict[str, Any]:
        """What its template shows besides the fields."""
        return {}


S = TypeVar("S", bound=CardEditor)


class Form(Generic[S]):
    def __init__(self, editor: S, posted: Mapping[str, Any] | None = None) -> None:
        posted = posted or {}
        self.editor = editor
        self.action, _colon, self.subject = posted.get("do", "save").partition(":")
        posted = {} if self.action == "discard" else posted
        self.drafts = [self._read(slot, posted) for slot in editor.slots()]
        self.extras: dict[str, Any] = {}
        self.doubts: list[str] = []
        self.failure = ""
        self.saved = False
        self.mark(editor.problems(self.changes))

    def _read(self, slot: Slot, posted: Mapping[str, Any]) -> Draft:
        key = slot.setting.key
        staged = self.editor.staged(self.subject) if self.action == "choose" else {}
        if key in staged:
            return Draft.staged(slot, posted, staged[key])
        return Draft.read(slot, posted, self.action if key == self.subject else "")

    async def with_extras(self) -> Self:
        testing = self.action == "test" and not self.invalid
        self.extras = await self.editor.extras(self.values, testing)
        return self

    def mark(self, problems: Mapping[str, str]) -> None:
        for draft in self.drafts:
            draft.error = draft.error or problems.get(draft.key, "")

    @property
    def changes(self) -> dict[str, Any]:
        return {draft.key: draft.value for draft in self.drafts if draft.writes}

    @property
    def dirty(self) -> bool:
        return any(draft.dirty for draft in self.drafts)

    @property
    def invalid(self) -> bool:
        return any(draft.error for draft in self.drafts)

    @property
    def blocked(self) -> bool:
        return self.invalid or any(draft.conflict for draft in self.drafts)

    @property
    def values(self) -> dict[str, Any]:
        return {draft.key: draft.effective for draft in self.drafts}

    @property
    def summary(self) -> str:
        if self.blocked:
            return "" if self.failure else _("Fix the marked fields to save.")
        return self.editor.summary(self.values)

    @property
    def overrides(self) -> list[str]:
        return [str(draft.slot.setting.label) for draft in self.drafts if draft.overridden]

    @property
    def basic(self) -> list[Widget]:
        return self._widgets(advanced=False)

    @property
    def advanced(self) -> list[Widget]:
        return self._widgets(advanced=True)

    @property
    def shows_advanced(self) -> bool:
        marked = (widget.draft.error or widget.draft.conflict for widget in self.advanced)
        return self.editor.unfolded or any(marked)

    def _widgets(self, *, advanced: bool) -> list[Widget]:
        values, editor = self.values, self.editor
        return [
            Widget(f"{editor.name}-{draft.key}", draft, editor.config.routes, values)
            for draft in self.drafts
            if (draft.key in editor.advanced) == advanced
        ]


async def latest_config() -> Config:
    """With other processes' changes, which `config.current` learns of a moment later."""
    return await sync_to_async(get_runtime().config.refresh)()


async def submit(posted: Mapping[str, Any], open_editor: Callable[[Config], S]) -> Form[S]:
    """The form to show after what was posted, having saved it if that was asked."""
    form = Form(open_editor(await latest_config()), posted)
    if form.action == "save":
        form = await _save(form, posted, open_editor)
    elif form.action == "confirm":
        form.saved = form.editor.holds(form.changes)
    return await form.with_extras()


async def _save(
    form: Form[S], posted: Mapping[str, Any], open_editor: Callable[[Config], S]
) -> Form[S]:
    elsewhere = ""
    if not form.blocked:
        try:
            form.doubts = [] if form.subject == "anyway" else await form.editor.doubts(form.changes)
            if form.doubts:
                form.failure = _("Nothing is saved yet.")
                return form
            stored = {draft.key: draft.slot.stored for draft in form.drafts}
            await form.editor.save(form.changes, stored)
        except InvalidRequest as error:
            form.mark(error.fields)
            elsewhere = "" if form.invalid else str(error)
        except Conflict:
            form = Form(open_editor(await latest_config()), posted)
        else:
            form = Form(open_editor(await latest_config()))
            form.saved = True
            return form
    form.failure = elsewhere or _("Nothing was saved. See the marked fields.")
    return form


def show(request: HttpRequest, form: Form[S], **context: Any) -> HttpResponse:
    status = 422 if form.failure else 200
    response = render(request, form.editor.template, {"form": form, **context}, status=status)
    if form.saved:
        response[SAVED] = "true"
    return response
