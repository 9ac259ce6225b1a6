"""A script that validates JSON, a line at a time, until its input closes.

It is a process of its own because a schema can make any validator take exponential time, and a
thread cannot be stopped.
"""

import faulthandler
import json
import signal
import sys
from typing import Any

import jsonschema_rs

LONGEST_MESSAGE = 300


def validate(schema: dict[str, Any], value: object) -> tuple[str, str]:
    """fits, misfit or unusable, and the reason."""
    try:
        validator = jsonschema_rs.validator_for(schema, validate_formats=False, offline=True)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        return "unusable", str(error).partition("\n")[0][:LONGEST_MESSAGE]
    try:
        validator.validate(value)
    except jsonschema_rs.ValidationError as error:
        # The message starts with the value, which may be long, and ends with the rule.
        path = "".join(f"/{step}" for step in error.instance_path)[:LONGEST_MESSAGE]
        return "misfit", f"{path and path + ': '}{error.message[-LONGEST_MESSAGE:]}"
    return "fits", ""


def main(seconds: float) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    for line in sys.stdin.buffer:
        faulthandler.dump_traceback_later(seconds, exit=True)  # works even inside native code
        answer = validate(*json.loads(line))
        faulthandler.cancel_dump_traceback_later()
        sys.stdout.write(json.dumps(answer) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    main(float(sys.argv[1]))
