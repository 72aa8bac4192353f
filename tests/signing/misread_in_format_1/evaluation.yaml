# Synthetic, and signed by 0.1.0, which misread these files. Never edit this folder.
name: trial
history:
  path: history.csv
  columns: {id: id, text: text, truth: parts}
  categories: {file: {path: side.csv}, otherwise: written}
  list_separator: ";"
sample: {size: 5}
prompt: {user: user.j2, answer_field: parts, max_tokens: 100}
candidates: {larger: {model: "amazon.nova-lite-v1:0"}}
harness: {}
criterion: {rule: estimate, checks: [{metric: match, at_least: 0.8}]}
