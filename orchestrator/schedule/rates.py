"""When a `rate()` schedule next fires. Without a start date, EventBridge would fire it at once."""

import re
from datetime import datetime, timedelta

_RATE = re.compile(r"rate\(([1-9]\d{0,4}) (minute|hour|day)s?\)")


def period(when: str) -> timedelta | None:
    """None for anything but a valid `rate()`."""
    rate = _RATE.fullmatch(when)
    return timedelta(**{f"{rate[2]}s": int(rate[1])}) if rate else None


def next_start(when: str, *, since: datetime, now: datetime) -> datetime | None:
    """The first time after `now` that lies a whole number of periods from `since`."""
    every = period(when)
    return since + every * ((now - since) // every + 1) if every else None
