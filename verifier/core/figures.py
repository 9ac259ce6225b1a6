"""Numbers as people read them, on pages and in the terminal."""


def percent(share: float | None) -> str:
    """Rounding never makes a rare event look impossible, or a common one certain."""
    if share is None:
        return "–"
    if 0 < share < 0.001:
        return "< 0.1%"
    if 0.999 < share < 1:
        return "> 99.9%"
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.01 else f"{share:.0%}"


def svg_length(share: float) -> str:
    return f"{share:.1%}"


def score(value: float) -> str:
    return f"{value:.2f}"


def signed(value: float) -> str:
    return f"{value:+.2f}".replace("-", "−") if round(value, 2) else "0.00"


def margin(value: float) -> str:
    """As short as can be, for a cell of the grid."""
    return signed(value).replace("0.", ".") if round(value, 2) else "0"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if round(seconds, 3) < 1:
        return f"{seconds * 1000:.0f} ms"
    if round(seconds, 1) < 60:
        return f"{seconds:.1f} s"
    return "{} min {} s".format(*divmod(round(seconds), 60))


def money(dollars: float | None) -> str:
    if dollars is None:
        return "–"
    if 0 < dollars < 0.0001:
        return "< $0.0001"
    return f"${dollars:,.4f}" if 0 < dollars < 1 else f"${dollars:,.2f}"


def size(byte_count: int) -> str:
    """In the decimal units that the terminal and the hub use."""
    return f"{byte_count / 1e9:.2f} GB" if byte_count >= 1e9 else f"{byte_count / 1e6:.0f} MB"
