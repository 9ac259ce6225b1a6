import pytest

from verifier.storage.sessions.identify import Caller, identify

DSH = {"x-deepseek-harness-session-id": "s"}
CLAUDE = {"user-agent": "claude-cli/2.1"}
CODEX = {"user-agent": "codex_exec/0.177", "session-id": "s"}


@pytest.mark.parametrize(
    ("headers", "body", "caller"),
    [
        (DSH, {}, Caller("s", "", "dsh")),
        (DSH, {"dsh_session_log": {"session": {"parentSession": "p"}}}, Caller("s", "p", "dsh")),
        (DSH | {"x-lav-session": " mine "}, {}, Caller("mine", "", "dsh")),
        ({"x-claude-code-session-id": "s"}, {}, Caller("s", "", "claude-code")),
        (CLAUDE, {"metadata": {"user_id": '{"session_id":"s"}'}}, Caller("s", "", "claude-code")),
        (CODEX | {"thread-id": "s"}, {}, Caller("s", "", "codex")),
        (CODEX | {"thread-id": "child"}, {}, Caller("child", "s", "codex")),
        (
            {"x-opencode-session-id": "s", "x-parent-session-id": "p"},
            {},
            Caller("s", "p", "opencode"),
        ),
        ({"x-openwebui-chat-id": "s"}, {}, Caller("s", "", "open-webui")),
        ({"x-openwebui-chat-id": "{{CHAT_ID}}"}, {}, Caller("", "", "open-webui")),
        ({"user-agent": "AsyncOpenAI/Python 3.77"}, {}, Caller("", "", "openai-sdk")),
        ({}, {"metadata": {"user_id": "session_id {"}, "dsh_session_log": 7}, Caller()),
        ({}, {"metadata": {"user_id": '{"session_id": 7}'}}, Caller()),
    ],
)
def test_the_caller_is_recognized(headers, body, caller):
    assert identify(headers, body) == caller
