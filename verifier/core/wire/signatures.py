"""Tells a provider's signature on reasoning from the seal that a translated answer has there."""

SEAL_PREFIX = "lav-seal:"


def is_seal(value: object) -> bool:
    return isinstance(value, str) and value.startswith(SEAL_PREFIX)


def is_signature(value: object) -> bool:
    return bool(value) and not is_seal(value)
