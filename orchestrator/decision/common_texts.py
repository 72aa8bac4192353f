"""Texts so common that a sample without them cannot stand for the traffic."""

from orchestrator.records.rows import Sample, Stratum

COMMON_IN_TRAFFIC, COMMON_IN_CATEGORY = 0.02, 0.1


def lopsided(sample: Sample) -> list[Stratum]:
    """The strata with a text so common that the side without it cannot speak for the traffic."""
    return [
        stratum
        for stratum in sample.strata
        if stratum.commonest * sample.shares[stratum.category] > COMMON_IN_TRAFFIC
        or (stratum.commonest > COMMON_IN_CATEGORY and not stratum.exempt)
    ]
