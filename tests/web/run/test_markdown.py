from html.parser import HTMLParser

import pytest

from verifier.web.run.markdown import LONGEST_MARKDOWN, settled_length, to_html


def elements(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <img src=x onerror=alert(1)>",
        "[a](javascript:alert(1)) [b](data:text/html,x) [c](/runs/delete/) [d](//example.org)",
        '```"><script>alert(1)</script>\n<b>\n```',
        "```html\n</code></pre><script>alert(1)</script>\n```",
        "| a |\n|:-:|\n| <b hx-get='/'> |",
        "\\(<script>\\) ![<img src=x>](data:image/png;base64,AAAA)",
        "<b>" * LONGEST_MARKDOWN,
    ],
    ids=lambda text: text[:20],
)
def test_markup_stays_text(text):
    for tag, attributes in elements(to_html(text)):
        assert tag not in ("script", "img", "b")
        assert attributes.keys() <= {"class", "rel", "target", "value"}


def test_an_image_becomes_a_link():
    found = dict(elements(to_html("![A cat](https://example.org/cat.png)")))
    assert "img" not in found
    assert found["a"]["href"] == "https://example.org/cat.png"
    assert "noreferrer" in found["a"]["rel"]


def test_code_is_highlighted_where_its_language_is_known():
    assert '<span class="hl-k">def</span>' in to_html("```Python\ndef f(): ...\n```")
    assert "def f(): ..." in to_html("```nosuch\ndef f(): ...\n```")


def test_formulas_keep_every_character():
    assert r"<code>\(a*b*c \\ \{x\}\)</code>" in to_html(r"So \(a*b*c \\ \{x\}\).")


def test_headings_rank_below_the_pages_own():
    assert [tag for tag, _ in elements(to_html("# a\n## b\n##### c"))] == ["h4", "h5", "h6"]


@pytest.mark.parametrize(
    ("settled", "rest"),
    [
        ("", "One line"),
        ("", "One\n\n"),
        ("One\n\nTwo\n\n", "Th"),
        ("One\n\n", "```py\na\n\nb"),
        ("```py\na\n\nb\n```\n\n", "After"),
        ("", "````\n```\n\nstill code"),
        ("", "1. Item\n\n   goes on"),
    ],
)
def test_only_whole_blocks_are_settled(settled, rest):
    assert settled_length(settled + rest) == len(settled)


@pytest.mark.parametrize("text", ["1969.", "-", "---", "#", "42)\n"])
def test_an_answer_that_is_only_a_marker_stays_text(text):
    assert to_html(text) == f'<p class="verbatim">{text}</p>'


def test_list_items_keep_their_numbers():
    found = elements(to_html("1969. The landing\n1961. The first flight"))
    assert found == [
        ("ol", {"class": "long-numbers"}),
        ("li", {"value": "1969"}),
        ("li", {"value": "1961"}),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "```c\nint main" + "\n" * 19_000 + "```",
        f"[a]: https://example.org/{'x' * 30_000}\n\n" + "[a] " * 5_000,
    ],
    ids=["slow to highlight", "huge as HTML"],
)
def test_text_that_is_costly_to_render_is_shown_as_it_is(text):
    assert to_html(text) == f'<p class="verbatim">{text}</p>'
    assert "<em>after</em>" in to_html(f"*after* {len(text)}")
