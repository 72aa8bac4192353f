"""The same calls through LLMeter, which times them and scores nothing."""

import asyncio
import json
import sys
from pathlib import Path

from llmeter.endpoints import BedrockConverse
from llmeter.runner import Runner

model, concurrency = sys.argv[1], int(sys.argv[2])
payloads = [
    BedrockConverse.create_payload(text, max_tokens=100) for text in json.loads(Path("prompts.json").read_bytes())
]
runner = Runner(BedrockConverse(model_id=model, region="us-east-1"), output_path="llmeter")
# It takes a count for each client, so it makes the nearest multiple of the concurrency.
asyncio.run(runner.run(payload=payloads, clients=concurrency, n_requests=round(len(payloads) / concurrency)))
