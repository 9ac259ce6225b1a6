"""Turns Markdown into HTML that runs nothing and fetches nothing.

markdown.py runs this file as a `BoundedCall`, so it imports nothing of LAV's or Django's.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.renderer import RendererHTML
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token
    from nh3 import Cleaner
    from pygments.lexer import Lexer

LONGEST_HIGHLIGHTED = 20_000
#: Links and tables can multiply a text's size.
LONGEST_HTML = 2_000_000

_INLINE = "a br code em s span strong"
_BLOCKS = "blockquote h4 h5 h6 hr li ol p pre table tbody td th thead tr ul"
_ATTRIBUTES = {
    "a": {"href"},
    "li": {"value"},
    "ol": {"class"},
    "span": {"class"},
    "code": {"class"},
}
_FORMULA = re.compile(r"\\\(.{1,2000}?\\\)|\\\[.{1,2000}?\\\]|\$\$.{1,2000}?\$\$", re.DOTALL)


def answer(text: str) -> str:
    """Blank where the text is better shown as it is."""
    tokens = _parser().parse(text, env := dict[str, Any]())
    if not any(token.content for token in tokens):  # "1969." alone is no list, nor "-" a bullet
        return ""
    _keep_numbers(tokens)
    html = _parser().renderer.render(tokens, _parser().options, env)
    return _cleaner().clean(html) if len(html) <= LONGEST_HTML else ""


def highlight(code: str, language: str) -> str:
    import pygments
    from pygments.formatters import HtmlFormatter

    lexer = _lexer(language.lower()) if len(code) <= LONGEST_HIGHLIGHTED else None
    if lexer is None:
        return escape(code)
    return pygments.highlight(code, lexer, HtmlFormatter(nowrap=True, classprefix="hl-"))


def warm_up() -> None:
    answer("Loads *the* parser.")


def _keep_numbers(tokens: Sequence["Token"]) -> None:
    """Items keep the numbers that were written. Long numbers do not fit a list's margin."""
    lists = []
    for token in tokens:
        if token.type == "ordered_list_open":
            lists.append(token)
        elif token.type == "ordered_list_close":
            lists.pop()
        elif token.type == "list_item_open" and token.info:
            token.attrSet("value", token.info)
            if len(token.info) > 2:
                lists[-1].attrSet("class", "long-numbers")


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
    source = str(tokens[index].attrGet("src"))
    label = tokens[index].content or source[:100]
    return f'<a href="{escape(source)}"><span class="image-link">{escape(label)}</span></a>'


def _minor_heading(_: "RendererHTML", tokens: Sequence["Token"], index: int, *__: Any) -> str:
    """A model's headings rank below the page's own."""
    token = tokens[index]
    return f"<{'/' * (token.nesting < 0)}h{min(int(token.tag[1]) + 3, 6)}>"
