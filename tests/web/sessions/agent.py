"""An agent that works through the gateway, one scripted step at a time."""

import html
import re
import secrets

from tests.core.attempts.samples import TASK, rising
from tests.support.provider import Answer

TOOLS = [{"type": "function", "function": {"name": name}} for name in ("read", "edit", "bash")]


def edit(path, quality):
    return Answer(tool_calls=[("edit", {"path": path, "text": f"quality={quality}"})])


READ = Answer(tool_calls=[("read", {"path": "shop/cart.py"})])
TEST = Answer(tool_calls=[("bash", {"command": "pytest -q"})])


class Agent:
    def __init__(self, lav, provider, **body):
        self.session = f"session-{secrets.token_hex(4)}"
        self.messages = [{"role": "user", "content": TASK}]
        self.page = f"/sessions/?id={self.session}"
        self._lav, self._provider, self._body = lav, provider, body

    def step(self, *answers, result="ok"):
        """Candidate n gives `answers[n]`, whichever reaches the provider first."""
        seeds = [7]

        def script(call):
            if "<progress_" in call.prompt:
                return rising(call)
            if call.body["seed"] not in seeds:
                seeds.append(call.body["seed"])
            return answers[seeds.index(call.body["seed"]) % len(answers)]

        self._provider.candidates = script
        body = {"messages": self.messages, "tools": TOOLS, "seed": 7, **self._body}
        response = self._lav.chat(headers={"X-LAV-Session": self.session}, **body)
        message = response.raise_for_status().json()["choices"][0]["message"]
        self.messages.append(message)
        for call in message.get("tool_calls") or ():
            self.messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        return response

    def work(self, quality=18):
        self.step(READ, result="a line\n" * 40)
        self.step(edit("shop/tax.py", 4), edit("shop/cart.py", quality), edit("README", 2))
        self.step(TEST, result="collected 3 items\n\n...\n\n3 passed in 0.1s")
        self.step(Answer("The total now includes tax."))
        return self

    def lines(self):
        """The steps on its page, as text."""
        items = re.findall(r'<li id="step-.*?</li>', self._lav.http.get(self.page).text, re.DOTALL)
        return [html.unescape(" ".join(re.sub("<.*?>", " ", item).split())) for item in items]

    def export(self):
        return self._lav.http.get("/sessions/export", params={"id": self.session})
