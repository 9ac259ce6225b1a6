"""Compares two formulas, as a `BoundedCall`: some take hours to simplify."""

from math_verify import LatexExtractionConfig, parse, verify


def answer(*formulas: str) -> bool:
    config = [LatexExtractionConfig()]
    expected, given = (parse(rf"\boxed{{{f}}}", config, parsing_timeout=0) for f in formulas)
    return bool(verify(expected, given, timeout_seconds=0))


def warm_up() -> None:
    """The first comparison loads the parser, which must not count against a formula's time."""
    answer(r"\frac{x}{2}", "x+1")
