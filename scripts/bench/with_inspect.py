"""The same calls through Inspect AI, scored by inclusion."""

import json
import sys
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes

model, concurrency = sys.argv[1], int(sys.argv[2])
samples = [Sample(input=text, target="SEAL-1") for text in json.loads(Path("prompts.json").read_bytes())]
task = inspect_ai.Task(dataset=samples, scorer=includes())
(log,) = inspect_ai.eval(task, model=f"bedrock/{model}", max_connections=concurrency, max_tokens=100)
sys.exit(log.status != "success")
