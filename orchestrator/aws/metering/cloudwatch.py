"""CloudWatch's AWS/Bedrock metrics."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

lazy from types_boto3_cloudwatch.type_defs import DimensionTypeDef, MetricDataQueryTypeDef

from orchestrator.aws.connection import Aws, pages
from orchestrator.aws.failures import AwsError

_NAMESPACE = "AWS/Bedrock"

# As points grow older, CloudWatch keeps only coarser ones: up to this age, points of so many seconds.
_GRAINS = ((timedelta(days=15), 60), (timedelta(days=63), 300), (timedelta.max, 3600))


@dataclass(frozen=True, kw_only=True)
class Window:
    """A span whose ends fall on the edges of CloudWatch's points, each of `grain` seconds."""

    start: datetime
    end: datetime
    grain: int

    @classmethod
    def around(cls, first: datetime, last: datetime) -> Self:
        grain = next(seconds for age, seconds in _GRAINS if datetime.now(UTC) - first < age)
        start, end = (math.floor(moment.timestamp() / grain) * grain for moment in (first, last))
        return cls(start=datetime.fromtimestamp(start, UTC), end=datetime.fromtimestamp(end + grain, UTC), grain=grain)


@dataclass(frozen=True)
class Statistic:
    """Over the whole window at once, since percentiles of its parts cannot be combined; or `by_point`."""

    metric: str
    name: str = "Sum"
    by_point: bool = False


def listed_models(aws: Aws) -> set[str]:
    """The values of the ModelId dimension that have had data in the last two weeks."""
    listing = pages(aws.cloudwatch.list_metrics, Namespace=_NAMESPACE, Dimensions=[{"Name": "ModelId"}])
    found = (metric for page in listing for metric in page.get("Metrics", ()))
    return {part["Value"] for metric in found for part in metric.get("Dimensions", ()) if part["Name"] == "ModelId"}


def read_metrics(
    aws: Aws, window: Window, model_id: str | None, statistics: Sequence[Statistic]
) -> dict[Statistic, list[float]]:
    """The points of each statistic, for one ModelId or with None for the Region. No data gives no point."""
    dimensions: list[DimensionTypeDef] = [{"Name": "ModelId", "Value": model_id}] if model_id else []
    whole = int((window.end - window.start).total_seconds())
    asked = {f"q{index}": statistic for index, statistic in enumerate(statistics)}
    queries: list[MetricDataQueryTypeDef] = [
        {
            "Id": key,
            "MetricStat": {
                "Metric": {"Namespace": _NAMESPACE, "MetricName": statistic.metric, "Dimensions": dimensions},
                "Period": window.grain if statistic.by_point else whole,
                "Stat": statistic.name,
            },
        }
        for key, statistic in asked.items()
    ]
    listing = pages(
        aws.cloudwatch.get_metric_data, MetricDataQueries=queries, StartTime=window.start, EndTime=window.end
    )
    results = [result for page in listing for result in page.get("MetricDataResults", ())]
    # A result is partial on every page but its last.
    for key, status in {result["Id"]: result.get("StatusCode", "Complete") for result in results}.items():
        if status != "Complete":
            raise AwsError("GetMetricData", status, f"{asked[key].metric} did not come back whole")
    points: dict[Statistic, list[float]] = {statistic: [] for statistic in statistics}
    for result in results:
        points[asked[result["Id"]]] += result.get("Values", ())
    return points
