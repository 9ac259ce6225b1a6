"""Models' Markdown as HTML that runs nothing and fetches nothing."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.renderer import RendererHTML
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token
    from nh3 import Cleaner
    from pygments.lexer import Lexer

#: Longer text is shown as it is, since parsing it would hold up a page.
LONGEST_MARKDOWN = 60_000
LONGEST_HIGHLIGHTED = 20_000

_INLINE = "a br code em s span strong"
_BLOCKS = "blockquote h4 h5 h6 hr li ol p pre table tbody td th thead tr ul"
_ATTRIBUTES = {"a": {"href"}, "ol": {"start"}, "span": {"class"}, "code": {"class"}}
_FORMULA = re.compile(r"\\\(.{1,2000}?\\\)|\\\[.{1,2000}?\\\]|\$\$.{1,2000}?\$\$", re.DOTALL)
_FENCE_OR_GAP = re.compile(r"^[ \t]*(`{3,}|~{3,})([^`\n]*)$|\n\n(?=\S)", re.MULTILINE)


def to_html(text: str) -> SafeString:
    if len(text) > LONGEST_MARKDOWN:
        return format_html('<p class="verbatim">{}</p>', text)
    return _render(text)


def highlight(code: str, language: str) -> SafeString:
    import pygments
    from pygments.formatters import HtmlFormatter

    lexer = _lexer(language.lower()) if len(code) <= LONGEST_HIGHLIGHTED else None
    if lexer is None:
        return escape(code)
    return mark_safe(pygments.highlight(code, lexer, HtmlFormatter(nowrap=True, classprefix="hl-")))


def settled_length(text: str) -> int:
    """How much of a text that is still growing forms whole blocks, which can be rendered now."""
    settled, fence = 0, ""
    for found in _FENCE_OR_GAP.finditer(text):
        if not found[1]:
            settled = settled if fence else found.end()
        elif not fence:
            fence = found[1]
        elif found[1].startswith(fence) and not found[2].strip():
            fence = ""
    return settled


@lru_cache(maxsize=256)
def _render(text: str) -> SafeString:
    return mark_safe(_cleaner().clean(_parser().render(text)))


@lru_cache(maxsize=64)
def _lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None


@cache
def _cleaner() -> "Cleaner":
    from nh3 import Cleaner

    return Cleaner(
        tags={*_INLINE.split(), *_BLOCKS.split()},
        attributes=_ATTRIBUTES,
        url_schemes={"http", "https", "mailto"},
        url_relative="deny",
        link_rel="noopener noreferrer nofollow",
        set_tag_attribute_values={"a": {"target": "_blank"}},
    )


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    options = {"html": False, "breaks": True, "highlight": lambda c, name, _: highlight(c, name)}
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    parser.inline.ruler.before("escape", "formula", _formula)
    parser.add_render_rule("image", _image_as_link)
    parser.add_render_rule("heading_open", _minor_heading)
    parser.add_render_rule("heading_close", _minor_heading)
    return parser


def _formula(state: "StateInline", silent: bool) -> bool:
    """Keeps TeX as written. Markdown would drop its backslashes and read `*` as emphasis."""
    found = _FORMULA.match(state.src, state.pos, state.posMax)
    if found is None:
        return False
    if not silent:
        state.push("code_inline", "code", 0).content = found[0]
    state.pos = found.end()
    return True


def _image_as_link(_: "RendererHTML", tokens: Sequence["Token"], index: int, *__: Any) -> str:
    source = tokens[index].attrGet("src")
    label = tokens[index].content or str(source)[:100]
    return format_html('<a href="{}"><span class="image-link">{}</span></a>', source, label)


def _minor_heading(_: "RendererHTML", tokens: Sequence["Token"], index: int, *__: Any) -> str:
    """A model's headings rank below the page's own."""
    token = tokens[index]
    return f"<{'/' * (token.nesting < 0)}h{min(int(token.tag[1]) + 3, 6)}>"
