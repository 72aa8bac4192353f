"""Cost Explorer, by the tags on the candidates' profiles. AWS charges USD 0.01 for each request."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

from orchestrator.aws.connection import Aws
from orchestrator.aws.ownership import CANDIDATE_TAG, EVALUATION_TAG

COST_TAGS = (EVALUATION_TAG, CANDIDATE_TAG)


def tag_statuses(aws: Aws) -> dict[str, bool]:
    """Whether each of our tags is active for cost allocation. A tag that billing has not yet seen is absent."""
    found = _paged(aws, "ListCostAllocationTags", "CostAllocationTags", "NextToken", TagKeys=list(COST_TAGS))
    return {tag["TagKey"]: tag["Status"] == "Active" for tag in found}


def spend_by_candidate(aws: Aws, evaluation: str, first: date, last: date) -> dict[str, float]:
    """USD by the candidate's tag, over whole UTC days. Never filtered by service: Marketplace bills some models."""
    days = _paged(
        aws,
        "GetCostAndUsage",
        "ResultsByTime",
        "NextPageToken",
        TimePeriod={"Start": str(first), "End": str(last + timedelta(days=1))},
        Granularity="DAILY",
        Metrics=["UnblendedCost"],
        Filter={"Tags": {"Key": EVALUATION_TAG, "Values": [evaluation]}},
        GroupBy=[{"Type": "TAG", "Key": CANDIDATE_TAG}],
    )
    spend: dict[str, float] = defaultdict(float)
    for day in days:
        for group in day.get("Groups", ()):
            spend[group["Keys"][0].partition("$")[2]] += float(group["Metrics"]["UnblendedCost"]["Amount"])
    return dict(spend)


def _paged(aws: Aws, operation: str, key: str, token: str, **request: Any) -> Iterator[Any]:
    """botocore has no paginator for GetCostAndUsage."""
    while True:
        page = aws.call("ce", operation, **request)
        yield from page.get(key, ())
        if not page.get(token):
            return
        request[token] = page[token]
