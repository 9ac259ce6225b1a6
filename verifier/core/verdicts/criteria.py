"""What "better" means: the rubrics that the `criteria` setting can name."""

PRESETS: dict[str, str] = {
    "general": (
        "First, the reply does what the user asked, within every constraint that the user or the "
        "system prompt set. Second, its facts and reasoning are right and it invents nothing. "
        "Third, it is complete and clear. Length, confidence and polish earn nothing by themselves."
    ),
    "code": (
        "First, the code is correct: trace it on an ordinary input and on edge cases, and check "
        "that the APIs it uses exist. Second, it meets every stated requirement, with no stub and "
        "no weakened test. Third, it is secure and leaves unrelated behaviour alone. Last, it is "
        "simple, efficient and in the style of the code around it."
    ),
    "agent": (
        "The reply is one step of a longer job. The best step brings the user's task closest to "
        "done, given the tool results so far. Its tool calls use tools that exist, with valid "
        "arguments based on what was observed. It does not repeat a step that already failed or "
        "succeeded, and takes no destructive action that the user did not ask for. It claims "
        "success only where the results show it, and it stops when the task is done."
    ),
    "maths": (
        "First, the final answer is right: solve the problem yourself and compare. Second, each "
        "step follows from the last, with no slip in arithmetic and no condition of the problem "
        "left out. Third, the answer has the form and units that were asked for. A wrong answer "
        "ranks below a right one, however well it is argued."
    ),
    "writing": (
        "First, the text fits the brief: purpose, audience, language, tone, form and length. "
        "Second, it is true to any source material. Third, it is well ordered, specific and "
        "natural to read, with no padding, repetition or stock phrases."
    ),
}


def rubric(criteria: str) -> str:
    """The text of the preset that `criteria` names; anything else is the user's own rubric."""
    written = criteria.strip()
    return PRESETS.get(written.lower() or "general", written)
