# Synthetic. Candidates that need no AWS, to store an example of their files in format 2.
name: own
history:
  path: history.csv
  columns: {id: id, text: callout, category: shape, truth: parts}
  list_separator: ";"
  blank_truth: empty_list
sample: {size: 20, holdout: 20, seed: 1, allocation: waves}
harness: {place: example}
candidates:
  app: {function: "app.py:answer", files: [words.txt]}
  current: {answers: {column: picked, blank: empty_list}}
criterion:
  rule: confidence
  checks: [{metric: match, at_least: 0.40}]
