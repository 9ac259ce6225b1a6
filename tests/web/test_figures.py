import pytest

from verifier.core.figures import duration, margin, money, signed, size


@pytest.mark.parametrize(
    ("show", "value", "text"),
    [
        (money, None, "–"),
        (money, 0, "$0.00"),
        (money, 0.00003, "< $0.0001"),
        (money, 1234.5, "$1,234.50"),
        (duration, 0.9996, "1.0 s"),
        (duration, 59.97, "1 min 0 s"),
        (signed, -0.004, "0.00"),
        (signed, -1.396, "−1.40"),
        (margin, 0.05, "+.05"),
        (size, 3_420_000_000, "3.42 GB"),
    ],
)
def test_a_figure_is_not_rounded_into_something_else(show, value, text):
    assert show(value) == text
