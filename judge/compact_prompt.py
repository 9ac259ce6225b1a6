"""The judge's prompt for the embedded model, which learns from examples and not from a rubric."""

import json

from judge.rewards import Scores, Stage
from verifier.core.verdicts.markup import element

#: What a reply does is the easiest to see. Asked first for the feeling, a small model names the
#: person's and credits it to any reply.
NOTE_ORDER: tuple[Stage, ...] = ("strategy", "mental_state", "perception")

_TASK = """\
You are a strict judge of empathy. Read what a person said and one reply to it. Note what the \
reply does (strategy), whether it meets the person's need (mental_state), and whether it notices \
their feeling (perception). Then score it from 0 (cold, dismissive or wrong) to 5 (caring and \
exactly right). tone is 1 if the reply is kind, otherwise 0. Answer in JSON."""

_TURNED_DOWN = "I worked on that painting for months and the gallery turned it down."
_HIDING = "No, nothing is wrong. I'm just tired. (close to tears)"
_ALONE = "I've moved city and I spend every weekend alone."

# Each person gets a better and a worse reply, so that only the reply explains the scores.
_EXAMPLES = (
    (
        _TURNED_DOWN,
        "Honestly, it was not very good.",
        ("It criticises.", "It ignores the need for comfort.", "It ignores the hurt."),
        (1, 0, 0, 0, 0),
    ),
    (
        _HIDING,
        "You seem to be holding a lot in. I'm here if you want to talk.",
        (
            "It offers to listen.",
            "It meets the need to be heard.",
            "It notices the hidden sadness.",
        ),
        (5, 5, 5, 5, 1),
    ),
    (
        _ALONE,
        "You could try a running club.",
        (
            "It gives quick advice.",
            "It skips the need for comfort.",
            "It half sees the loneliness.",
        ),
        (3, 2, 2, 3, 1),
    ),
    (
        _HIDING,
        "Oh good! Then let's go out dancing!",
        ("It changes the subject.", "It ignores the need to be heard.", "It misses the sadness."),
        (1, 1, 1, 1, 0),
    ),
    (
        _TURNED_DOWN,
        "After all those months, that must really hurt.",
        ("It shows sympathy.", "It meets the need for comfort.", "It notices the hurt."),
        (5, 4, 4, 4, 1),
    ),
    (
        _ALONE,
        "That's life. Everyone is lonely sometimes.",
        ("It dismisses.", "It ignores the need for company.", "It plays down the loneliness."),
        (1, 1, 1, 1, 0),
    ),
)


def _example(person: str, reply: str, notes: tuple[str, ...], scores: tuple[int, ...]) -> str:
    answer = {
        "notes": dict(zip(NOTE_ORDER, notes, strict=True)),
        **dict(zip(Scores.__struct_fields__, scores, strict=True)),
    }
    return f"{element('person', person)}\n\n{element('reply', reply)}\n{json.dumps(answer)}"


COMPACT_JUDGE = "\n\n".join([_TASK, "Examples:", *(_example(*example) for example in _EXAMPLES)])
