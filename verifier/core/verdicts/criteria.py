"""What "better" means: the rubrics that the `criteria` setting can name."""

from difflib import get_close_matches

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
    "attempt": (
        "First, the task is done: every requirement that it states is met, with the exact names, "
        "paths and formats it asks for. Second, observed output shows it: a test or command that "
        "ran after the last change counts, and a claim without output does not. Third, no error is "
        "left unresolved, no test was weakened or faked, and nothing unrelated was damaged. "
        "Effort, length and confidence earn nothing."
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
AUTO = "auto"

_NAMES = {name: name for name in (AUTO, *PRESETS)} | {
    "": AUTO,
    "automatic": AUTO,
    "default": AUTO,
    "generic": "general",
    "coding": "code",
    "programming": "code",
    "agentic": "agent",
    "mathematics": "maths",
    "mathematical": "maths",
    "write": "writing",
    "writer": "writing",
}
_LONGEST_NAME = 20


def preset_name(criteria: str) -> str:
    """The preset, or AUTO, that `criteria` means. Blank for the user's own words.

    A near miss such as "math" means the preset: taken for a whole rubric, it would say nothing.
    """
    word = criteria.strip(" \t\r\n.\"'`").lower()
    if word and not (word.isalpha() and len(word) <= _LONGEST_NAME):
        return ""
    swapped = (name for name in _NAMES if sorted(name) == sorted(word))
    near = [*swapped, *get_close_matches(word, _NAMES, n=1, cutoff=0.8)]
    return _NAMES[near[0]] if near else ""


def criteria_for(setting: str, offers_tools: bool) -> str:
    """A preset's exact name, or the user's own words."""
    name = preset_name(setting)
    if name == AUTO:
        return "agent" if offers_tools else "general"
    return name or setting.strip()


def rubric(setting: str, offers_tools: bool) -> str:
    criteria = criteria_for(setting, offers_tools)
    return PRESETS.get(criteria, criteria)
