"""The metrics of time, cost, quota and value."""

from orchestrator.metrics.metric import Metric

LATENCY = Metric(
    name="latency_p95",
    meaning="95% of calls end within this time",
    kind="p95",
    unit="seconds",
    higher_is_better=False,
    reads_truth=False,
    needs=("harness",),
    of_any_call=True,
)
FIRST_TOKEN = Metric(
    name="ttft_p95",
    meaning="95% of calls start to answer within this time",
    kind="p95",
    unit="seconds",
    higher_is_better=False,
    reads_truth=False,
    needs=("harness", "harness.stream"),
)
COST = Metric(
    name="cost_per_call",
    meaning="measured tokens at the stated rates",
    kind="point",
    unit="usd",
    higher_is_better=False,
    reads_truth=False,
    needs=("harness",),
    of_any_call=True,
)
QUOTA_SHARE = Metric(
    name="quota_share",
    meaning="share of the tightest quota used at peak",
    kind="point",
    unit="rate",
    higher_is_better=False,
    reads_truth=False,
    needs=("harness", "quota"),
    derived=True,
)
ANNUAL_VALUE = Metric(
    name="annual_value",
    meaning="the lift over the baseline, as money a year",
    kind="money",
    unit="money",
    needs=("value",),
    derived=True,
)
