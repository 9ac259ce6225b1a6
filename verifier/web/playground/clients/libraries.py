"""Set-ups for programs that call LAV directly."""

import json
import shlex

from django.utils.translation import gettext as _

from verifier.web.playground.clients.connection import Connection, Snippet, quoted

QUESTION = "Why is the sky blue?"


def openai_sdk(lav: Connection) -> Snippet:
    code = f"""\
import os
from openai import OpenAI

client = OpenAI(
    base_url={quoted(lav.base_url)},
    api_key=os.environ.get("{lav.key_variable}", "none"),
)
reply = client.chat.completions.create(
    model={quoted(lav.model)},
    messages=[{{"role": "user", "content": "{QUESTION}"}}],
)
print(reply.choices[0].message.content)"""
    return Snippet("OpenAI SDK", "python", code, _("client.responses and streaming work too."))


def anthropic_sdk(lav: Connection) -> Snippet:
    code = f"""\
import os
from anthropic import Anthropic

client = Anthropic(
    base_url={quoted(lav.root)},
    api_key=os.environ.get("{lav.key_variable}", "none"),
)
reply = client.messages.create(
    model={quoted(lav.model)},
    max_tokens=1024,
    messages=[{{"role": "user", "content": "{QUESTION}"}}],
)
print(reply.content[-1].text)"""
    return Snippet(
        "Anthropic SDK", "python", code, _("The provider must serve Anthropic Messages.")
    )


def curl(lav: Connection) -> Snippet:
    body = {"model": lav.model, "messages": [{"role": "user", "content": QUESTION}]}
    code = f"""\
curl -i {shlex.quote(f"{lav.base_url}/chat/completions")} \\
  -H "Authorization: Bearer ${{{lav.key_variable}:-none}}" \\
  -H "Content-Type: application/json" \\
  -d {shlex.quote(json.dumps(body, ensure_ascii=False))}"""
    return Snippet("curl", "sh", code, _("The X-LAV-Run header of the reply names the run."))
