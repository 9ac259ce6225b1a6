"""Uses a LAV as people do, until its database holds every kind of thing that it can store."""

import json
import re
import threading
from contextlib import suppress

import httpx

from tests.judge import scripted as echo
from tests.support.provider import DEFAULT_CANDIDATES, Answer, Hang, Refusal, judge_by_quality
from tests.support.waiting import until

IMAGE = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAAC0lEQVR4nGNgAAIAAAUAAXpeqz8AAAAASUVORK5CYII="  # noqa: E501
TOOL = {"name": "weather", "description": "Today's weather", "parameters": {"type": "object"}}
ROUTES = [
    {
        "name": "spare",
        "url": "http://127.0.0.1:9/v1",
        "messages_url": "http://127.0.0.1:9/anthropic",
        "key": "sk-dummy-spare-key",
        "model": "big",
        "protocol": "messages",
        "extra_body": {"top_k": 5},
        "concurrency": 7,
    },
    {"name": "team", "url": "http://127.0.0.1:9/team", "key_variable": "TEAM_KEY"},
]
#: Every setting, away from its default. Some are values that a later release may refuse to save.
SETTINGS = {
    "enabled": False,
    "numCandidates": 16,
    "verifierProvider": "team",
    "verifierModel": "judge@mistyped",
    "criteria": "math",
    "schedule": "full",
    "repeats": 8,
    "pivots": 3,
    "seed": 7,
    "scoring": "choice",
    "verifierEffort": "high",
    "verifierContextTokens": 1_000_000,
    "candidateModels": ["gen", "big@spare"],
    "deadlineSeconds": 3600,
    "storeContent": False,
    "retentionDays": 36_500,
    "dailyTokenBudget": 10**12,
    "prices": {
        "gen": {"input": 1, "output": 4, "cached": 0.1, "cache_write": 1.25},
        "m" * 300: {"input": 0, "output": 0},
    },
    "echoTau": 0.5,
}


def fill(lav, provider):
    """Returns the ids of the evaluation and of the echo file."""
    for step in (_conversations, _outcomes, _feedback):
        step(lav, provider)
        provider.reset()
    evaluation, echo_file = _evaluation(lav, provider), _echo(lav, provider)
    # Through the ORM, since a release's modules may be elsewhere than today's.
    saved = "django.apps.apps.get_model('verifier.SavedRoute').objects"
    rows = [route | {"is_default": route is ROUTES[0]} for route in ROUTES]
    code = f"import django.apps\nfor row in {rows!r}: {saved}.create(**row)"
    lav.command("shell", "-c", code).check_returncode()
    lav.set(**SETTINGS)
    overrides = {"enabled": True, "numCandidates": 2, "criteria": "Be brief. 简洁"}
    lav.http.put("/api/sessions/trip", json=overrides).raise_for_status()
    return evaluation, echo_file


def _conversations(lav, provider):
    session = {"X-LAV-Session": "trip"}
    picture = [
        {"type": "text", "text": "杭州 where?"},
        {"type": "image_url", "image_url": {"url": IMAGE}},
    ]
    messages = [{"role": "system", "content": "Guide\0me."}, {"role": "user", "content": picture}]
    tools = [{"type": "function", "function": TOOL}]
    provider.candidates = [
        Answer(f"quality={mark}", "Look it up.", [("weather", {"town": town})], cached_tokens=60)
        for mark, town in ((5, "Oslo"), (18, "杭州"), (5, "Oslo"))
    ]
    first = lav.chat(headers=session, messages=messages, tools=tools, temperature=0.7).json()
    step = first["choices"][0]["message"]
    result = {"role": "tool", "tool_call_id": step["tool_calls"][0]["id"], "content": "Rain."}
    provider.candidates = list(DEFAULT_CANDIDATES)
    lav.chat(headers=session, messages=[*messages, step, result], tools=tools, stream=True)
    provider.candidates = [Answer(a.text, cache_write_tokens=30) for a in DEFAULT_CANDIDATES]
    asked = [{"role": "user", "content": "In Messages?"}]
    lav.http.post("/v1/messages", json={"model": "gen", "max_tokens": 99, "messages": asked})
    lav.http.post("/v1/responses", json={"model": "gen", "input": "In Responses?"})
    given = ["41 quality=3", "51 quality=19"]
    for settings in ({"schedule": "full"}, {"scoring": "choice"}, {"verifierContextTokens": 256}):
        body = {"prompt": "Work out 17 × 3. " * 80, "candidates": given}
        lav.http.post("/api/select", json=body | settings).raise_for_status()
    lav.command("ask", "From the terminal?").check_returncode()


def _outcomes(lav, provider):
    lav.chat("Passed through", temperature=0)
    provider.candidates = ["The same."]
    lav.chat("Identical")
    provider.candidates = [Refusal(429, "Slow down."), Refusal(500), Answer("Cut", finish="length")]
    lav.chat("One survivor")
    provider.candidates = [Refusal(401, "Incorrect key.")]
    lav.chat("Failed")
    provider.reset()
    provider.verifier = [Refusal(400, "No."), *[judge_by_quality] * 9]
    lav.chat("One failed verdict")
    provider.verifier = ["No scores here."]
    lav.chat("No verdict")
    lav.set(deadlineSeconds=1)
    provider.verifier = [Hang()]
    lav.chat("Deadline")
    lav.set(deadlineSeconds=None, storeContent=False)
    provider.verifier = [Refusal(400, "It quotes the prompt."), *[judge_by_quality] * 9]
    lav.chat("Without content")
    lav.set(storeContent=None)

    provider.candidates = [Answer("Never ends", hold=threading.Event())]
    body = {"model": "gen", "messages": [{"role": "user", "content": "Left"}]}
    with suppress(httpx.TimeoutException):
        lav.http.post("/v1/chat/completions", json=body, timeout=1)
    until(lambda: _runs(lav, outcome="cancelled"))
    with lav.http.stream("POST", "/v1/chat/completions", json=body | {"stream": True}):
        until(lambda: _runs(lav, outcome="running"))
        lav.kill()
    lav.start()
    until(lambda: _runs(lav, outcome="interrupted"), 90)


def _feedback(lav, provider):
    run = lav.run(lav.chat("Picked and judged again"))["id"]
    _submit(lav, f"/runs/{run}/pick/", candidate=2)
    _submit(lav, f"/runs/{run}/rejudge/", criteria="writing", schedule="full")
    until(lambda: _runs(lav, origin="rejudge", outcome="selected"))
    for answer in ("A", "tie", "skip"):
        page = lav.http.get("/insights/review/").text
        shown = dict(re.findall(r'name="(run|sample)" value="(\w*)"', page))
        _submit(lav, "/insights/review/", answer=answer, **shown)


def _evaluation(lav, provider):
    def generate(call):
        if "refused" in call.prompt:
            return Refusal(400, "Not this one.")
        return f"quality={5 + call.number % 9} It is {6 + call.number % 3}."

    provider.candidates = generate
    provider.verifier = lambda call: (
        "Hm." if "unreadable" in call.prompt else judge_by_quality(call)
    )
    given = {"candidates": ["yes quality=18", "no quality=4"], "correct": [True, False]}
    rows = [
        {"id": "given", "prompt": "Is it?", **given},
        {"prompt": "An unreadable one", **given},
        {"prompt": "What is 3 + 4?", "answer": "7"},
        {"prompt": "A refused one", "answer": "7"},
        {"candidates": ["no prompt"]},
    ]
    file = lav.folder / "labelled.jsonl"
    file.write_text("\n".join(map(json.dumps, rows)))
    done = lav.command("eval", file, "--schedule", "adaptive", "--schedule", "full", "--json")
    provider.reset()
    return json.loads(done.stdout)["id"]


def _echo(lav, provider):
    provider.candidates = echo.judge
    case = echo.CASE | {"scenario": "At work", "candidates": [*echo.CASE["candidates"], "Unscored"]}
    run = lav.http.post("/api/echo-judge", json=case).raise_for_status().json()["run"]
    _submit(lav, "/judge/redo/", candidate="C1", judgment=json.dumps(lav.run(run)["detail"]))
    until(lambda: len(_runs(lav, kind="echo", outcome="selected")) == 2)
    file = lav.folder / "cases.jsonl"
    file.write_text(f"{json.dumps(case | {'id': 'first'})}\n{{oops\n{json.dumps(echo.CASE)}")
    lav.command("echo", file)
    return next(run["batch"] for run in _runs(lav, kind="echo") if run["batch"])


def _runs(lav, **filters):
    return lav.http.get("/api/runs", params=filters).raise_for_status().json()["runs"]


def _submit(lav, path, **form):
    lav.http.get("/")
    token = {"X-CSRFToken": lav.http.cookies["csrftoken"], "HX-Request": "true"}
    response = lav.http.post(path, data=form, headers=token)
    assert response.status_code < 400, response.text
