"""Numbers and lists in words."""


def percent(share: float, digits: int = 2) -> str:
    return f"{share * 100:,.{digits}f}%"


def money(amount: float, currency: str) -> str:
    """Whole units for large amounts, cents for middling ones, three significant digits for one call's."""
    size = abs(amount)
    digits = 0 if size >= 1000 else 2 if size >= 1 or not size else 2 - int(f"{size:e}".split("e")[1])
    return f"{currency} {amount:,.{digits}f}"


def number(value: float) -> str:
    """A count or an input, without needless decimals."""
    return f"{value:,.2f}".rstrip("0").rstrip(".")


def listed(names: list[str], *, most: int = 5) -> str:
    """Such as "a, b and c", or "a, b, c, d, e and 3 more"."""
    shown = names if len(names) <= most + 1 else [*names[:most], f"{len(names) - most} more"]
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def chance(share: float) -> str:
    """A simulated chance, no finer than it is known, and never a flat 0% or 100%."""
    if not 0.001 <= share <= 0.999:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return percent(share, 0 if 0.1 <= share <= 0.99 else 1)
