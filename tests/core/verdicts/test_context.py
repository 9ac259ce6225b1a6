import random
from itertools import pairwise

import pytest

from verifier.core.verdicts.context import build_context
from verifier.core.verdicts.tokens import IMAGE_TOKENS, estimate_tokens
from verifier.core.wire.conversation import Conversation, Tool, ToolCall, Turn

TOOLS = tuple(Tool(f"tool_{n}", "Does a thing. " * 60, '{"type": "object"}') for n in range(20))
IMAGE = "data:image/png;base64," + "A" * 100_000


def text_of(context):
    return "".join(part.text for part in context.parts)


def size_of(context):
    return estimate_tokens(text_of(context)) + IMAGE_TOKENS * sum(
        bool(part.image) for part in context.parts
    )


def agent(steps, before=()):
    turns = [*before, Turn("user", "Fix the export.")]
    for step in range(steps):
        call = ToolCall(f"c{step}", "tool_0", f'{{"path": "{step}.py"}}')
        turns += [
            Turn("assistant", tool_calls=(call,)),
            Turn("tool", f"result {step} " + "line\n" * 600, tool_call_id=call.id),
        ]
    return Conversation(tuple(turns), "You are a coding agent. " * 400, TOOLS)


def test_a_short_conversation_is_whole_and_in_order():
    context = build_context(agent(1), 24_000)
    text = text_of(context)
    pieces = [
        "coding agent",
        "tool_19: Does a thing.",
        "Fix the",
        'tool_0 {"path": "0.py"}',
        "[c0] res",
    ]
    assert context.cut is None
    assert [text.index(piece) for piece in pieces] == sorted(text.index(p) for p in pieces)


def test_a_cut_keeps_the_task_the_newest_steps_and_the_start():
    earlier = [Turn("user", "We use tabs."), Turn("assistant", "Noted. " * 900)]
    context = build_context(agent(200, earlier), 24_000)
    text = text_of(context)
    for piece in ("coding agent", "tool_19", "We use tabs.", "Fix the export.", "result 199 "):
        assert piece in text
    assert "result 100 " not in text
    assert context.cut.omitted_turns == 403 - text.count("<chat_turn") + 1
    assert size_of(context) <= context.cut.kept_tokens <= 24_000 < context.cut.total_tokens


def test_an_agents_next_step_usually_extends_the_last_prompt():
    prompts = [build_context(agent(steps), 24_000).parts for steps in range(100)]
    texts = [[part.text for part in parts] for parts in prompts]
    assert sum(new[: len(old)] != old for old, new in pairwise(texts)) <= 10
    assert all(parts[-1].cache for parts in prompts)


def test_a_mark_stands_where_each_recent_request_ended():
    marked = {part.text for part in build_context(agent(12), 24_000).parts if part.cache}
    assert {build_context(agent(steps), 24_000).parts[-1].text for steps in range(13)} < marked


def test_a_long_chats_next_turn_usually_extends_the_last_prompt():
    turns = []
    for n in range(100):
        turns += [Turn("user", "Why? " * (n % 17 + 1)), Turn("assistant", f"Answer {n}. " * 200)]
    texts = [
        text_of(build_context(Conversation(tuple(turns[:n])), 24_000)) for n in range(1, 200, 2)
    ]
    assert sum(not new.startswith(old) for old, new in pairwise(texts)) <= 6


def test_a_task_that_cannot_fit_keeps_both_ends_and_says_so():
    context = build_context(Conversation.of("Summarize: " + "word " * 50_000 + "In French."), 1000)
    text = text_of(context)
    assert all(piece in text for piece in ("Summarize:", "characters left out", "In French."))
    assert 900 < size_of(context) <= 1000


def test_a_task_that_fills_the_budget_does_not_hide_the_newest_step():
    turns = (Turn("user", "word " * 3100), *agent(3).turns[1:], Turn("tool", "3 tests failed"))
    assert "3 tests failed" in text_of(build_context(Conversation(turns), 4000))


def test_a_huge_tool_result_does_not_push_out_its_call():
    turns = (*agent(1).turns[:2], Turn("tool", "x" * 2_000_000 + "exit 1"))
    text = text_of(build_context(Conversation(turns), 4000))
    assert "0.py" in text
    assert "exit 1" in text


def test_a_long_document_before_the_question_gets_most_of_the_budget():
    turns = (Turn("user", "word " * 50_000), Turn("assistant", "Read."), Turn("user", "Its point?"))
    assert size_of(build_context(Conversation(turns), 8000)) > 5000


def test_chinese_counts_a_token_a_character():
    assert estimate_tokens("你好吗" * 100) == estimate_tokens("word" * 300) == 300


def test_images_are_kept_and_counted_but_not_by_their_bytes():
    conversation = Conversation((Turn("user", "What is this?", images=(IMAGE,) * 3),))
    whole, cut = build_context(conversation, 4000), build_context(conversation, 2500)
    assert ([part.image for part in whole.parts if part.image], whole.cut) == ([IMAGE] * 3, None)
    assert sum(bool(part.image) for part in cut.parts) == 2
    assert "What is this?\n[Images that you cannot see: 1]" in text_of(cut)


def test_tools_are_summed_up_in_a_prefix_that_no_step_changes():
    (preamble,) = {build_context(agent(steps), 24_000).parts[0] for steps in range(0, 90, 3)}
    assert preamble.cache
    assert "object" not in preamble.text


def test_an_earlier_turns_thinking_is_left_out():
    turns = (Turn("user", "<think> is a tag?"), Turn("assistant", "<think>Hmm.</think>Yes."))
    text = text_of(build_context(Conversation(turns), 1000))
    assert ("<think> is a tag?" in text, "Yes." in text, "Hmm" in text) == (True, True, False)


def test_the_compact_form_has_no_schemas_or_images():
    conversation = Conversation((Turn("user", "Hi", images=(IMAGE,)),), tools=TOOLS[:1])
    context = build_context(conversation, 1000, compact=True)
    assert not any(part.image for part in context.parts)
    assert "tool_0" in text_of(context)
    assert "object" not in text_of(context)


@pytest.mark.parametrize("compact", [False, True])
def test_any_conversation_fits_any_budget(compact):
    for seed in range(200):
        rng = random.Random(seed)

        def words(rng=rng):
            return rng.choice(["word ", "汉字", "🙂"]) * int(10 ** rng.uniform(-1, 4))

        turns = tuple(
            Turn(
                rng.choice(["user", "assistant", "tool"]), words(), (IMAGE,) * (rng.random() < 0.1)
            )
            for _ in range(rng.choice([0, 1, 3, 40]))
        )
        budget = rng.choice([256, 1500, 24_000])
        conversation = Conversation(turns, words(), TOOLS[: rng.randrange(20)])
        context = build_context(conversation, budget, compact=compact)
        assert size_of(context) <= budget + 30, seed  # the notes about omitted turns are extra
        assert conversation.task[:5] in text_of(context)
        assert all(part.text or part.image for part in context.parts)
