# Synthetic. Run in the sandbox, to store attachments, rows that were bought again, and marks that carry over.
name: refilled
aws: {region: ap-southeast-2, bucket: example-evaluations, role_arn: "arn:aws:iam::000000000000:role/sandbox-evaluation"}
history:
  path: history.csv
  columns: {id: id, text: callout, truth: parts, images: photo, documents: report, messages: chat}
  files_folder: attached
  list_separator: ";"
sample: {size: 10, seed: 1}
prompt: {user: user.j2, answer_field: parts, max_tokens: 100}
candidates:
  lite: {model: "amazon.nova-lite-v1:0", usd_per_million: {input: 0.06, output: 0.24}}
jobs: {judge: judge.yaml, poll_seconds: 0.01}
harness: {place: example, attempts: 1}
max_spend_usd: 5
max_age_days: 36500
criterion:
  rule: estimate
  checks: [{metric: judge.Correctness, at_least: 0.65, review_rows: 10}]
