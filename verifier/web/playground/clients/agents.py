"""Set-ups for agents and chat applications."""

import json
import shlex

from django.utils.translation import gettext as _

from verifier.web.playground.clients.connection import (
    TOOL_TIMEOUT_SECONDS,
    Connection,
    Snippet,
    quoted,
)


def deepseek_harness(lav: Connection) -> Snippet:
    code = f"""\
- id: llm-deepseek
  config:
    baseURL: {quoted(lav.base_url)}
    apiKeyEnv: {lav.key_variable}
- id: agent-default-model
  config:
    provider: deepseek-official
    model: {quoted(lav.model)}
- insert:
    - id: mcp-lav
      name: "@deepseek-ai/dsh-mcp-client"
      config:
        serverName: lav
        transport: streamable-http
        url: {quoted(lav.mcp_url)}
        toolCallTimeoutMs: {TOOL_TIMEOUT_SECONDS * 1000}"""
    if lav.needs_token:
        code += "\n        headers:\n          X-LAV-Token: !!js process.env.LAV_TOKEN"
    note = _("Add this to ~/.dsh/cordis.patch.yml, or pass it as a file with --patch.")
    return Snippet("DeepSeek Harness", "yaml", code, note)


def claude_code(lav: Connection) -> Snippet:
    server = {"type": "http", "url": lav.mcp_url, "alwaysLoad": True}
    if lav.needs_token:
        server["headers"] = {"X-LAV-Token": "${LAV_TOKEN}"}
    code = f"""\
ANTHROPIC_BASE_URL={shlex.quote(lav.root)} \\
ANTHROPIC_AUTH_TOKEN="${{{lav.key_variable}:-none}}" \\
ANTHROPIC_MODEL={shlex.quote(lav.model)} \\
{_claude_tiers(lav)}\
CLAUDE_CODE_GATEWAY_HINT_HEADERS=1 \\
claude --mcp-config={shlex.quote(json.dumps({"mcpServers": {"lav": server}}))}"""
    note = _(
        "To send its small tasks to a cheaper model, map *haiku* under the route's model names."
    )
    return Snippet("Claude Code", "sh", code, note)


def _claude_tiers(lav: Connection) -> str:
    """Claude Code asks for Claude models by tier, for titles and subagents."""
    lines = ""
    for tier in ("haiku", "sonnet", "opus"):
        asked = f"claude-{tier}-0"
        if "claude" not in lav.model and lav.mapped(asked) == asked:
            lines += f"ANTHROPIC_DEFAULT_{tier.upper()}_MODEL={shlex.quote(lav.model)} \\\n"
    return lines


def codex(lav: Connection) -> Snippet:
    # Unless the server is required, Codex starts its first turn without waiting for the tools.
    code = f"""\
model = {quoted(lav.model)}
model_provider = "lav"

[model_providers.lav]
name = "LAV"
base_url = {quoted(lav.base_url)}
env_key = "{lav.key_variable}"

[mcp_servers.lav]
url = {quoted(lav.mcp_url)}
required = true
tool_timeout_sec = {TOOL_TIMEOUT_SECONDS}"""
    if lav.needs_token:
        code += '\nbearer_token_env_var = "LAV_TOKEN"'
    note = _("Merge this into ~/.codex/config.toml.")
    return Snippet("Codex", "toml", code, note)


def opencode(lav: Connection) -> Snippet:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "name": "LAV",
        "options": {"baseURL": lav.base_url, "apiKey": f"{{env:{lav.key_variable}}}"},
        "models": {lav.model: {}},
    }
    server = {"type": "remote", "url": lav.mcp_url, "timeout": TOOL_TIMEOUT_SECONDS * 1000}
    if lav.needs_token:
        server["headers"] = {"X-LAV-Token": "{env:LAV_TOKEN}"}
    config = {"model": f"lav/{lav.model}", "provider": {"lav": provider}, "mcp": {"lav": server}}
    code = json.dumps(config, indent=2, ensure_ascii=False)
    return Snippet("opencode", "json", code, _("Merge this into opencode.json."))


def open_webui(lav: Connection) -> Snippet:
    headers = {"X-OpenWebUI-Chat-Id": "{{CHAT_ID}}", "X-OpenWebUI-Task": "{{TASK}}"}
    code = f"""\
URL      {lav.base_url}
Key      <{lav.key_variable}>
Headers  {json.dumps(headers)}"""
    note = _("Enter these as an OpenAI connection, under Settings, Admin, Connections.")
    return Snippet("Open WebUI", "text", code, note)
