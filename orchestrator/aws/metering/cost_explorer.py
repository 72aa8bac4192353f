"""Cost Explorer, by the tags on the candidates' profiles. AWS charges USD 0.01 for each request."""

from collections import defaultdict
from datetime import date, timedelta

from orchestrator.aws.connection import Aws, pages
from orchestrator.aws.ownership import CANDIDATE_TAG, EVALUATION_TAG

COST_TAGS = (EVALUATION_TAG, CANDIDATE_TAG)


def tag_statuses(aws: Aws) -> dict[str, bool]:
    """Whether each of our tags is active for cost allocation. A tag that billing has not yet seen is absent."""
    listing = pages(aws.cost_explorer.list_cost_allocation_tags, TagKeys=list(COST_TAGS))
    return {tag["TagKey"]: tag["Status"] == "Active" for page in listing for tag in page.get("CostAllocationTags", ())}


def spend_by_candidate(aws: Aws, evaluation: str, first: date, last: date) -> dict[str, float]:
    """USD by the candidate's tag, over whole UTC days. Never filtered by service: Marketplace bills some models."""
    listing = pages(
        aws.cost_explorer.get_cost_and_usage,
        TimePeriod={"Start": str(first), "End": str(last + timedelta(days=1))},
        Granularity="DAILY",
        Metrics=["UnblendedCost"],
        Filter={"Tags": {"Key": EVALUATION_TAG, "Values": [evaluation]}},
        GroupBy=[{"Type": "TAG", "Key": CANDIDATE_TAG}],
    )
    spend: dict[str, float] = defaultdict(float)
    for day in (day for page in listing for day in page.get("ResultsByTime", ())):
        for group in day.get("Groups", ()):
            spend[group["Keys"][0].partition("$")[2]] += float(group["Metrics"]["UnblendedCost"]["Amount"])
    return dict(spend)
