# Synthetic. Run in the sandbox, to store an example of format 2.
name: stored
aws: {region: ap-southeast-2, bucket: example-evaluations, role_arn: "arn:aws:iam::111122223333:role/example"}
history:
  path: history.csv
  columns: {id: id, text: callout, category: shape, truth: parts, baseline: picked}
  list_separator: ";"
  blank_truth: empty_list
sample: {size: 15, holdout: 15, seed: 1, allocation: waves}
prompt: {user: user.j2, answer_field: parts, max_tokens: 100}
candidates:
  larger:
    model: "au.anthropic.claude-sonnet-4-5-20250929-v1:0"
    usd_per_million: {input: 3.30, output: 16.50}
    prompt: {examples: {nearest: 1}}
scorers: {short: "scorers.py:short"}
jobs:
  programmatic: {task_type: QuestionAndAnswer, metrics: [Builtin.Accuracy]}
  judge: judge.yaml
harness: {place: example}
criterion:
  rule: confidence
  checks:
    - {metric: match, at_least: 0.50, no_regression: each_category}
    - {metric: scorer.short, at_least: 0.50}
    - {metric: latency_p95, at_most: 0.000001}
  conditions:
    - {outcome: second_trip, expected_fall: 0.4, cases_per_week: 200, comparison_weeks: 26}
value: {currency: AUD, per_usd: 1.5, calls_per_week: 600, misses_per_week: 22, cost_per_miss: 1250, investment: 10000}
quota: {peak_calls_per_minute: 14}
