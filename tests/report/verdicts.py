"""A run in waves for each kind of verdict."""

from tests.report.runs import CHECKS, make_run

CATEGORIES = {"written": (45, 240), "photo": (25, 160), "unusual equipment": (20, 120), "phone": (10, 120)}
WAVES = {"sample": {"size": 640, "allocation": "waves"}, "criterion": {"rule": "confidence", "checks": CHECKS}}
STRONG, WEAK_ON_PHONE, BORDERLINE = (236, 156, 117, 116), (228, 152, 112, 66), (216, 143, 108, 107)


def in_waves(larger, cheaper, **options):
    right = {"larger": larger, "cheaper": cheaper}
    return make_run(categories=CATEGORIES, right=right, settings=WAVES, baseline=True, **options)


VERDICTS = {
    "final GO": lambda: in_waves(STRONG, WEAK_ON_PHONE, slice="holdout", holdout_rows=640),
    "GO not final": lambda: in_waves(STRONG, WEAK_ON_PHONE, holdout_rows=640),
    "NO-GO": lambda: in_waves((230, 150, 114, 72), WEAK_ON_PHONE, slice="holdout", holdout_rows=640),
    "INCONCLUSIVE": lambda: in_waves(BORDERLINE, WEAK_ON_PHONE, holdout_rows=640),
}
