import threading

import pytest
from playwright.sync_api import expect

from tests.browser.checks import DESKTOP, PHONE, assert_accessible, assert_fits
from tests.support.provider import Answer, Refusal, judge_by_quality

LONG = """# A heading

Some **bold** text and a [link](https://example.org). {word}

```python
def f(x):  # a comment
    return "text" * 2 + len(x)
```

| One | Two |
|---|---|
| {word} | b |

"""


def open_run(page, lav, response):
    page.goto(f"{lav.url}/runs/{response.headers['x-lav-run']}/")


def test_a_run_can_be_reviewed(page, lav):
    response = lav.chat("Capital of France?")
    open_run(page, lav, response)

    page.locator(".cell.scored a").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("I compared both.")
    page.keyboard.press("Escape")

    page.get_by_text("Compare two candidates").click()
    expect(page.locator("#diff del").last).to_have_text("18")
    page.get_by_label("Right").select_option(page.get_by_label("Left").input_value())
    expect(page.locator("#diff")).to_have_text("These two are the same.")

    for number in (1, 3):
        page.locator(f"#candidate-{number}").get_by_text("I would pick this").click()
        expect(page.locator(f"#candidate-{number}").get_by_text("Your pick")).to_be_focused()
    expect(page.get_by_text("Your pick")).to_have_count(1)
    assert lav.http.get(page.url).text.count("Your pick") == 1

    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page).to_have_url(f"{lav.url}/runs/")
    assert lav.http.get(f"/runs/{response.headers['x-lav-run']}/").status_code == 404


def test_a_rejudged_run_is_watched_then_shown_beside_the_first(page, lav, provider):
    open_run(page, lav, lav.chat())
    hold = threading.Event()

    def contrary(call):
        a, b = (
            21 - int(part.split()[0].split("<")[0]) for part in call.prompt.split("quality=")[-2:]
        )
        return Answer(f"<score_A>{a}</score_A><score_B>{b}</score_B>", hold=hold)

    provider.verifier = contrary
    page.get_by_role("button", name="Re-judge").click()
    page.get_by_role("combobox", name="Verifier model").fill("other-model")
    page.get_by_role("button", name="writing").click()
    assert_accessible(page)
    page.get_by_role("button", name="Judge again").click()
    expect(page.locator(".cell.running").first).to_be_visible()
    hold.set()

    expect(page.locator("#results")).to_contain_text("The winner changed")
    expect(page.locator(".result")).to_contain_text(["gen@upstream", "other-model@upstream"])
    expect(page.locator(".result")).to_contain_text(["general", "writing"])
    expect(page.locator(".candidate.winner")).to_contain_text("Lyon")
    assert_accessible(page)


def markup(place):
    return f"""</textarea>"'><img class="injected" src="/injected">{place}{{{{7*7}}}}"""


def test_markup_stays_text_wherever_it_comes_from(page, lav, provider):
    def verdict(call):
        answer = judge_by_quality(call)
        return Answer(markup("verdict") + answer.text, reasoning=markup("musing"))

    hold = threading.Event()
    image = f"![a]({provider.url}/tracker.png)"
    calls = [(markup("tool"), {"a": markup("argument")})]
    provider.candidates = [
        Answer(
            f"{markup('answer').replace(' ', '/')} {image}", markup("thought"), calls, hold=hold
        ),
        Answer(f"```html\n{markup('code')}\n```\n\n{markup('second')}"),
        Refusal(400, markup("error")),
    ]
    provider.verifier = verdict
    lav.set(criteria=markup("criteria"))
    page.goto(lav.url)
    page.get_by_label("Model", exact=True).fill(markup("model"))
    page.get_by_label("Your message").fill(markup("prompt"))
    page.keyboard.press("Enter")
    expect(page.locator("#thread .streaming [data-stream=reasoning]")).to_contain_text("<")
    hold.set()
    expect(page.locator("#thread .candidate.winner")).to_be_visible()
    expect(page.locator(".injected")).to_have_count(0)

    messages = [
        {"role": "system", "content": markup("system")},
        {"role": "assistant", "content": markup("earlier")},
        {
            "role": "user",
            "content": [
                {"type": "text", "text": markup("prompt")},
                {"type": "image_url", "image_url": {"url": f"{provider.url}/tracker.png"}},
            ],
        },
    ]
    function = {"name": markup("offered"), "description": markup("description")}
    called = {"name": calls[0][0]}  # a call of an unknown tool would not be judged
    response = lav.chat(
        headers={"X-LAV-Session": markup("session")},
        model=markup("model"),
        messages=messages,
        tools=[{"type": "function", "function": each} for each in (function, called)],
        user=markup("parameter"),
    )
    open_run(page, lav, response)
    page.get_by_role("button", name="Show the system prompt").click()
    page.get_by_text("Compare two candidates").click()
    expect(page.locator("#diff")).to_contain_text("injected")
    page.locator(".cell a").first.click()
    expect(page.get_by_role("dialog")).to_contain_text(markup("verdict"))
    places = "system earlier prompt offered description model parameter criteria"
    for place in f"{places} thought tool code second error musing".split():
        expect(page.locator("main")).to_contain_text(markup(place))
    expect(page.locator(".injected")).to_have_count(0)
    assert not [call for call in provider.calls if "tracker" in call.path]


@pytest.mark.parametrize(
    ("count", "scheme", "viewport"),
    [(2, "light", PHONE), (5, "light", DESKTOP), (16, "dark", DESKTOP), (16, "dark", PHONE)],
)
def test_long_answers_fit_and_are_accessible(new_page, lav, provider, count, scheme, viewport):
    text = LONG.format(word="w" * 150) * 2
    provider.candidates = [
        Answer(f"{text}quality={1 + 7 * n % 20}", reasoning="Hm.") for n in range(count)
    ]
    lav.set(numCandidates=count)
    page = new_page(color_scheme=scheme, viewport=viewport)
    open_run(page, lav, lav.chat("W" * 300, model="m" * 100))
    expect(page.locator(".candidate")).to_have_count(count)
    page.get_by_text("Compare two candidates").click()
    expect(page.locator("#diff ins")).to_have_count(1)
    assert_fits(page)
    assert_accessible(page)
