"""Every key of evaluation.yaml. The JSON Schema and the reference page are generated from these types.

They have slots so that msgspec stores a default like any other value: a signature or a run folder then holds it.
"""

from dataclasses import dataclass, field
from datetime import date
from typing import Annotated, Any, Literal

from msgspec import Meta

from orchestrator.records.verdict import Rule

MAX_SAMPLE_ROWS = 100_000
MAX_CANDIDATES = 20
REVIEW_ROWS = 100

Text = Annotated[str, Meta(min_length=1)]
Count = Annotated[int, Meta(ge=1)]
Positive = Annotated[float, Meta(gt=0)]
Amount = Annotated[float, Meta(ge=0)]
Rate = Annotated[float, Meta(ge=0, le=1)]
Region = Annotated[str, Meta(pattern=r"^[a-z]{2,4}(-[a-z]+)+-\d+$", examples=["ap-southeast-2"])]
Bucket = Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$", examples=["acme-evaluations"])]
Prefix = Annotated[str, Meta(pattern=r"^[\w.-]+(/[\w.-]+)*$", examples=["team/evaluations"])]
RoleArn = Annotated[
    str, Meta(pattern=r"^arn:aws[^:]*:iam::\d{12}:role/.+$", examples=["arn:aws:iam::111122223333:role/name"])
]
TopicArn = Annotated[
    str,
    Meta(pattern=r"^arn:aws[^:]*:sns:[a-z0-9-]+:\d{12}:[\w-]+$", examples=["arn:aws:sns:us-east-1:111122223333:name"]),
]
ModelId = Annotated[str, Meta(pattern=r"^\S+\.\S+$|^arn:\S+$", examples=["amazon.nova-lite-v1:0"])]
Tag = Annotated[str, Meta(pattern=r"^[\w .:/=+@-]{1,128}$", examples=["field-service"])]


def about(description: str) -> Meta:
    return Meta(description=description)


@dataclass(frozen=True, slots=True, kw_only=True)
class AwsSettings:
    region: Annotated[Region, about("Where jobs and calls are made.")]
    bucket: Annotated[Bucket | None, about("Holds datasets and job outputs. Needed for jobs.")] = None
    prefix: Annotated[Prefix, about("The folder in the bucket.")] = "bedrock-eval"
    role_arn: Annotated[RoleArn | None, about("The role that Bedrock assumes. Needed for jobs.")] = None
    kms_key_arn: Annotated[Text | None, about("Encrypts uploads and Bedrock's working copy.")] = None
    allowed_regions: Annotated[
        Annotated[tuple[Region, ...], Meta(min_length=1)] | None,
        about("Nothing is sent unless every model is verified to run only in these Regions."),
    ] = None
    tags: Annotated[dict[Tag, Tag], about("Further tags for profiles and jobs.")] = field(default_factory=dict)
    state: Annotated[
        Literal["local", "s3"], about("With `s3`, runs, samples and signatures are also kept in the bucket.")
    ] = "local"
    lease_seconds: Annotated[
        float, Meta(ge=1, le=3600), about("With `state: s3`, how long a dead runner keeps the next one out.")
    ] = 120


@dataclass(frozen=True, slots=True, kw_only=True)
class TableSettings:
    path: Annotated[Text, about("A CSV, TSV, Excel, JSONL or Parquet file.")]
    encoding: Annotated[Text, about("Of a text file, such as `cp1252` or `utf-16`.")] = "utf-8"
    separator: Annotated[
        Annotated[str, Meta(min_length=1, max_length=1)] | None,
        about("Between cells. By default, the one under which the header has the named columns."),
    ] = None
    sheet: Annotated[Text | None, about("By default, the one sheet that has the named columns.")] = None
    pad_short_rows: Annotated[bool, about("For a text file whose rows leave off their blank last cells.")] = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Columns:
    id: Annotated[Text | None, about("Without it, a row's id is a hash of its content.")] = None
    text: Annotated[Text, about("What the model is asked about.")]
    category: Annotated[Text | None, about("Leave out to use `history.categories`, or for one category.")] = None
    truth: Annotated[Text, about("The right label or list.")]
    baseline: Annotated[Text | None, about("What people answer today.")] = None
    second_trip: Annotated[Text | None, about("Yes or no: whether today's answer led to rework.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class CategoryRule:
    category: Annotated[Text, about("Given to a row that meets every condition of this rule.")]
    column: Annotated[Text | None, about("The cell to test. By default, the text.")] = None
    pattern: Annotated[Text | None, about("A regular expression to find in it, in any case.")] = None
    longer_than: Annotated[Annotated[int, Meta(ge=0)] | None, about("In characters.")] = None
    shorter_than: Annotated[Count | None, about("In characters.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class CategoryFile(TableSettings):
    id: Annotated[Text, about("Its column of row ids.")] = "id"
    category: Annotated[Text, about("Its column of categories.")] = "category"


@dataclass(frozen=True, slots=True, kw_only=True)
class Categories:
    file: Annotated[CategoryFile | None, about("A side file of ids and categories. Tried first.")] = None
    rules: Annotated[tuple[CategoryRule, ...], about("Tried in order, before `columns.category`.")] = ()
    otherwise: Annotated[Text | None, about("The category of a row that gets none in any other way.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class HistorySettings(TableSettings):
    columns: Annotated[Columns, about("Which column holds what. Case and spacing do not matter.")]
    context: Annotated[dict[str, Text], about("Template variables, each with its column.")] = field(
        default_factory=dict
    )
    fields: Annotated[
        dict[str, Text], about("Further answer fields, each with its true column; scored as `match.<field>`.")
    ] = field(default_factory=dict)
    categories: Annotated[Categories, about("Categories for a history that does not record them.")] = Categories()
    list_separator: Annotated[Text | None, about("Between items. Without it, the truth is one label.")] = None
    blank_truth: Annotated[
        Literal["empty_list", "unlabelled"] | None, about("What a blank truth means. Needed if there is one.")
    ] = None
    blank_baseline: Annotated[
        Literal["empty_list", "unlabelled"] | None,
        about("What a blank baseline means. By default as `blank_truth`, or else `unlabelled`."),
    ] = None
    missing_values: Annotated[tuple[str, ...], about("Texts that count as blank, such as `NA`.")] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class SampleSettings:
    size: Annotated[int, Meta(ge=2, le=MAX_SAMPLE_ROWS), about("Working rows. A cap under `decisive`.")]
    holdout: Annotated[int, Meta(ge=0, le=MAX_SAMPLE_ROWS), about("Further rows, kept from prompt work.")] = 0
    seed: Annotated[int, about("The same seed draws the same rows.")] = 0
    allocation: Annotated[
        Literal["proportional", "decisive"],
        about("Rows in proportion to traffic, or where they do most to settle the criterion."),
    ] = "proportional"
    pilot: Annotated[Text | None, about("An earlier run whose rates guide `decisive`; blind without.")] = None
    shares: Annotated[
        dict[str, Positive] | None, about("Traffic shares, where the history's own are not the traffic's.")
    ] = None
    pool: Annotated[dict[str, tuple[Text, ...]], about("New categories, each with the rare ones that it replaces.")] = (
        field(default_factory=dict)
    )
    top_up: Annotated[
        dict[str, Count], about("The least rows for a category, drawn on top of `size` and `holdout`.")
    ] = field(default_factory=dict)
    exempt: Annotated[tuple[Text, ...], about("Categories with no floor. They still count overall.")] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class PromptSettings:
    system: Annotated[Text | None, about("The system prompt's Jinja2 template.")] = None
    user: Annotated[Text | None, about("The user prompt's template. Needed here or in each candidate.")] = None
    catalogue: Annotated[Text | TableSettings | None, about("A table that templates see as `catalogue`.")] = None
    answer_field: Annotated[
        Text | None, about("The answer's key in the reply's JSON. Without it, the whole reply is the answer.")
    ] = None
    answer_schema: Annotated[
        Text | None, about("A JSON Schema file for `valid`. By default, one that fits the answer's fields.")
    ] = None
    max_tokens: Annotated[Count | None, about("The cap on an answer. Needed here or in each candidate.")] = None
    temperature: Annotated[Amount | None, about("Sent only if set.")] = None
    top_p: Annotated[Rate | None, about("Sent only if set.")] = None
    stop_sequences: Annotated[tuple[Text, ...] | None, about("Sent only if set.")] = None
    model_fields: Annotated[dict[str, Any] | None, about("Sent as `additionalModelRequestFields`.")] = None
    structured_output: Annotated[bool | None, about("The harness holds the model to the schema.")] = None
    cache: Annotated[bool | None, about("The harness puts a cache point after the system prompt.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Rates:
    input: Annotated[Amount, about("USD for a million input tokens.")]
    output: Annotated[Amount, about("USD for a million output tokens.")]
    cache_read: Annotated[Amount | None, about("Needed to cost a call that reads the cache.")] = None
    cache_write: Annotated[Amount | None, about("Needed to cost a call that writes the cache.")] = None
    as_of: Annotated[date | None, about("When you looked these up.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class LimitSettings:
    tokens_per_minute: Annotated[Positive | None, about("By default, from Service Quotas.")] = None
    requests_per_minute: Annotated[Positive | None, about("By default, from Service Quotas.")] = None
    tokens_per_day: Annotated[Positive | None, about("By default, from Service Quotas.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class CandidateQuota(LimitSettings):
    code: Annotated[Text | None, about("The Service Quotas code of its tokens a minute.")] = None
    burndown: Annotated[Positive | None, about("Quota tokens for one output token.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class CandidateSettings:
    model: Annotated[
        ModelId, about("A model or system profile id or ARN, or the ARN of an existing application profile.")
    ]
    prompt: Annotated[PromptSettings, about("Overrides any key of the top-level `prompt`.")] = PromptSettings()
    usd_per_million: Annotated[Rates | None, about("Without rates, cost is unknown.")] = None
    quota: Annotated[CandidateQuota, about("This model's own limits.")] = CandidateQuota()
    input_includes_cache: Annotated[
        bool | None,
        about("Whether its input count includes cached tokens. By default, as its total implies."),
    ] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class ProgrammaticSettings:
    task_type: Annotated[
        Literal["QuestionAndAnswer", "Classification", "Summarization", "Generation"],
        about("Decides how Bedrock computes Accuracy."),
    ] = "QuestionAndAnswer"
    metrics: Annotated[
        tuple[Literal["Builtin.Accuracy", "Builtin.Robustness", "Builtin.Toxicity"], ...],
        Meta(min_length=1),
        about("Robustness costs about five more calls a prompt."),
    ] = ("Builtin.Accuracy",)


@dataclass(frozen=True, slots=True, kw_only=True)
class JobSettings:
    programmatic: Annotated[ProgrammaticSettings | None, about("A job scored by Bedrock's formulas.")] = None
    judge: Annotated[Text | None, about("The file that describes the LLM-as-judge job.")] = None
    poll_seconds: Annotated[Positive, about("Between looks at running jobs.")] = 30
    per_model: Annotated[Count, about("Jobs at once on one model. Throttling fails a whole job.")] = 1
    relaunches: Annotated[int, Meta(ge=0, le=10), about("Of a job that throttling failed.")] = 2
    deadline_minutes: Annotated[Positive, about("How long one `run` waits for jobs.")] = 360


@dataclass(frozen=True, slots=True, kw_only=True)
class HarnessSettings:
    stream: Annotated[bool, about("Use ConverseStream, which first-token time needs.")] = True
    concurrency: Annotated[int, Meta(ge=1, le=512), about("Calls in flight, over all candidates.")] = 8
    attempts: Annotated[int, Meta(ge=1, le=50), about("The most for one row, the first included.")] = 8
    backoff_seconds: Annotated[Positive, about("The first pause after a fault. It doubles each time.")] = 1
    timeout_seconds: Annotated[Positive, about("The longest silence within a call.")] = 300
    place: Annotated[
        Text | None, about("Names where the harness runs. Latencies are compared only within one place.")
    ] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Check:
    metric: Annotated[Text, about("Such as `match`, `judge.Correctness` or `latency_p95`.")]
    at_least: Annotated[float | None, about("The bar for the traffic-weighted whole.")] = None
    at_most: Annotated[float | None, about("The ceiling for the traffic-weighted whole.")] = None
    each_category_at_least: Annotated[float | None, about("The floor for each category.")] = None
    each_category_at_most: Annotated[float | None, about("The ceiling for each category.")] = None
    no_regression: Annotated[
        Literal["overall", "each_category"] | None,
        about("Fail on a drop from the reference run: in the whole, or also in any category."),
    ] = None
    margin: Annotated[Positive | None, about("Stricter: pass only when the drop is shown to be less than this.")] = None
    review_rows: Annotated[
        Count | None, about(f"For `human.<name>`: the least rows to review. By default {REVIEW_ROWS}, or all.")
    ] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Criterion:
    rule: Annotated[Rule, about("Whether the estimates or their confidence bounds must clear the bars.")]
    checks: Annotated[tuple[Check, ...], Meta(min_length=1), about("A candidate must pass them all.")]
    alpha: Annotated[float, Meta(gt=0, le=0.2), about("The confidence rule's chance of a false GO.")] = 0.05
    conditions: Annotated[
        tuple[Text, ...], about("Signed with the rest: what a pilot must show before the next stage.")
    ] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class ValueSettings:
    currency: Annotated[Text, about("Of every amount in this block.")] = "USD"
    per_usd: Annotated[Positive | None, about("What one USD costs in that currency.")] = None
    calls_per_week: Annotated[Positive, about("The traffic.")]
    weeks_per_year: Annotated[Positive, about("Working weeks.")] = 52
    cost_per_miss: Annotated[Positive, about("What a wrong answer costs, such as a second trip.")]
    share_of_calls: Annotated[
        Annotated[float, Meta(gt=0, le=1)] | None,
        about("The share of calls that the history stands for, such as those that need parts."),
    ] = None
    misses_per_week: Annotated[
        Positive | None, about("Today's counted misses. If set, they are scaled by the lift instead.")
    ] = None
    baseline: Annotated[Rate | None, about("People's match rate, for a history with no baseline.")] = None
    baseline_missing: Annotated[Rate | None, about("People's `missing` rate, likewise.")] = None
    investment: Annotated[Positive | None, about("What a year's value must repay; sets break-even.")] = None
    assumption: Annotated[Text, about("The link from scores to money that a run cannot test.")] = (
        "Each extra right answer avoids one miss at its full cost, because people act on the draft as it "
        "stands. Only a pilot can test that."
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class QuotaSettings(LimitSettings):
    peak_calls_per_minute: Annotated[Positive, about("Production's busiest minute.")]
    calls_per_day: Annotated[Positive | None, about("By default, a fifth of `value.calls_per_week`.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class ScheduleSettings:
    when: Annotated[
        Annotated[str, Meta(pattern=r"^(cron|rate)\(.+\)$", examples=["rate(7 days)"])],
        about("An EventBridge Scheduler expression."),
    ] = "rate(7 days)"
    timezone: Annotated[Text, about("For a cron expression.")] = "UTC"
    role_arn: Annotated[RoleArn | None, about("The role of the pipeline and its step.")] = None
    trigger_role_arn: Annotated[RoleArn | None, about("The role that starts the pipeline.")] = None
    instance_type: Annotated[Text, about("Of the processing step.")] = "ml.t3.medium"
    image: Annotated[Text | None, about("Replaces the stock image. It needs Python 3.11 or later.")] = None
    topic_arn: Annotated[TopicArn | None, about("An SNS topic, told when the verdict changes or a run fails.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    name: Annotated[Text, about("Names the evaluation in folders, tags and reports.")]
    aws: Annotated[AwsSettings | None, about("Needed except with `--sandbox`.")] = None
    history: Annotated[HistorySettings, about("The table of past cases.")]
    sample: Annotated[SampleSettings, about("How rows are drawn from it.")]
    prompt: Annotated[PromptSettings, about("What every candidate is sent.")] = PromptSettings()
    candidates: Annotated[
        dict[Text, CandidateSettings],
        Meta(min_length=1, max_length=MAX_CANDIDATES),
        about("The models to evaluate, by a name of your choice."),
    ]
    jobs: Annotated[JobSettings | None, about("Bedrock evaluation jobs.")] = None
    harness: Annotated[HarnessSettings | None, about("Metered Converse calls. `{}` for the defaults.")] = None
    criterion: Annotated[Criterion | None, about("What a GO needs. Needed except with `--explore`.")] = None
    value: Annotated[ValueSettings | None, about("Turns the lift over the baseline into money.")] = None
    quota: Annotated[QuotaSettings | None, about("Production's demand, and limits for all candidates.")] = None
    max_spend_usd: Annotated[Positive | None, about("Stops a run, resumably, before it spends more.")] = None
    max_age_days: Annotated[Positive, about("Older evidence is never reused, so drift is caught.")] = 30
    schedule: Annotated[ScheduleSettings | None, about("Re-evaluation as a SageMaker pipeline.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class CustomMetric:
    name: Annotated[
        str,
        Meta(pattern=r"^[0-9a-zA-Z_-]{1,63}$", examples=["RightParts"]),
        about("Checks name it `judge.<name>`."),
    ]
    instructions: Annotated[
        str,
        Meta(min_length=1, max_length=5000),
        about("Must hold `{{prediction}}`; may hold `{{prompt}}` and `{{ground_truth}}`."),
    ]
    scale: Annotated[
        tuple[Annotated[str, Meta(min_length=1, max_length=100)], ...],
        Meta(min_length=2, max_length=10),
        about("Ratings from worst to best. They score evenly from 0 to 1."),
    ]


@dataclass(frozen=True, slots=True, kw_only=True)
class JudgeSettings:
    model: Annotated[ModelId, about("A model or system profile. An application profile cannot judge.")]
    metrics: Annotated[tuple[Text, ...], about("Built-in metrics, such as `Builtin.Correctness`.")] = ()
    custom_metrics: Annotated[tuple[CustomMetric, ...], Meta(max_length=10), about("Your own.")] = ()
    answers: Annotated[
        Literal["job", "harness"],
        about("With `harness`, its answers are judged and none is generated again."),
    ] = "job"
    usd_per_million: Annotated[Rates | None, about("The judge's rates, for `plan` and `max_spend_usd`.")] = None
