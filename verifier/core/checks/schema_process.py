"""Validates JSON, as a `BoundedCall`: a schema can make any validator take exponential time."""

from typing import Any

import jsonschema_rs

LONGEST_MESSAGE = 300


def answer(schema: dict[str, Any], value: object) -> tuple[str, str]:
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
