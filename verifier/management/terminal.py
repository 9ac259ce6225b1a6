import re
import sys

from tqdm import tqdm

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A model's text, without the control characters that would command a terminal."""
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def say(line: str) -> None:
    """On standard error, above any progress bar."""
    tqdm.write(printable(line), file=sys.stderr)
