"""Starting points for the providers that most people use. Model lists come from the provider."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _

from verifier.core.routes.route import Route

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@dataclass(frozen=True)
class Preset:
    label: str
    route: Route
    note: "StrOrPromise" = ""


PRESETS = (
    Preset(
        "DeepSeek",
        Route(
            name="deepseek",
            url="https://api.deepseek.com",
            messages_url="https://api.deepseek.com/anthropic",
            model="deepseek-flash",
        ),
    ),
    Preset("OpenAI", Route(name="openai", url="https://api.openai.com/v1")),
    Preset(
        "Anthropic",
        Route(name="anthropic", url="https://api.anthropic.com/v1", protocol="messages"),
    ),
    Preset("OpenRouter", Route(name="openrouter", url="https://openrouter.ai/api/v1")),
    Preset(
        "Gemini",
        Route(name="gemini", url="https://generativelanguage.googleapis.com/v1beta/openai"),
    ),
    Preset(
        "Ollama",
        # It serves one call at a time. In LAV's queue, waiting does not count as silence.
        Route(name="ollama", url="http://localhost:11434/v1", concurrency=1),
        _("Needs no key. Raise OLLAMA_CONTEXT_LENGTH: by default, long prompts are cut."),
    ),
    Preset(
        "vLLM",
        Route(name="vllm", url="http://localhost:8000/v1"),
        _("Needs a key only if the server was started with one."),
    ),
    Preset(
        "llama.cpp",
        Route(name="llama-cpp", url="http://localhost:8080/v1"),
        _("Check the port that llama-server prints: its default is moving from 8080 to 9931."),
    ),
    Preset(
        "LM Studio",
        Route(name="lm-studio", url="http://localhost:1234/v1"),
        _("Start LM Studio's local server first."),
    ),
)
