"""The floor: one boto3 client and a thread pool, with boto3's own retries. Prints the rows that it lost."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

model, concurrency = sys.argv[1], int(sys.argv[2])
client = boto3.client("bedrock-runtime", config=Config(max_pool_connections=concurrency))


def lost(text: str) -> bool:
    try:
        messages = [{"role": "user", "content": [{"text": text}]}]
        client.converse(modelId=model, messages=messages, inferenceConfig={"maxTokens": 100})
    except ClientError:
        return True
    return False


with ThreadPoolExecutor(concurrency) as pool:
    print(sum(pool.map(lost, json.loads(Path("prompts.json").read_bytes()))))
