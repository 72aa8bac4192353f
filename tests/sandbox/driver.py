"""Plain boto3 calls against a sandbox, written without the product's request builders."""

import itertools
import json

from botocore.config import Config
from botocore.exceptions import ClientError

REGION = "ap-southeast-2"
BUCKET = "evaluations"
LITE = "amazon.nova-lite-v1:0"
PRO = "amazon.nova-pro-v1:0"
SONNET = "anthropic.claude-sonnet-4-5-20250929-v1:0"
ROW = {"prompt": "The seal leaks.", "referenceResponse": "SEAL-1", "category": "note"}


def refusal(call, *args, **params):
    """The code and message of the error that a call must raise."""
    try:
        call(*args, **params)
    except ClientError as error:
        return f"{error.response['Error']['Code']}: {error.response['Error']['Message']}"
    raise AssertionError("the call was accepted")


def messages(text):
    return [{"role": "user", "content": [{"text": text}]}]


def judged_by(model):
    return {"evaluatorModelConfig": {"bedrockEvaluatorModels": [{"modelIdentifier": model}]}}


class Driver:
    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.role = sandbox.provision(REGION, BUCKET)
        self._clients = {}
        self._numbers = itertools.count()

    def client(self, service, read_timeout=300):
        if (service, read_timeout) not in self._clients:
            config = Config(retries={"total_max_attempts": 1}, read_timeout=read_timeout, max_pool_connections=64)
            self._clients[service, read_timeout] = self.sandbox.session(REGION).client(service, config=config)
        return self._clients[service, read_timeout]

    def close(self):
        for client in self._clients.values():
            client.close()

    def converse(self, text="Hello", model=LITE, **params):
        return self.client("bedrock-runtime").converse(modelId=model, messages=messages(text), **params)

    def say(self, text, model=LITE):
        return self.converse(text, model)["output"]["message"]["content"][0]["text"]

    def stream(self, text="Hello"):
        return self.client("bedrock-runtime").converse_stream(modelId=LITE, messages=messages(text))["stream"]

    def profile(self, source=f"arn:aws:bedrock:{REGION}::foundation-model/{LITE}", name="candidate", **params):
        return self.client("bedrock").create_inference_profile(
            inferenceProfileName=name, modelSource={"copyFrom": source}, **params
        )["inferenceProfileArn"]

    def job(self, rows=(ROW,), *, model=LITE, task=None, metrics=None, automated=None, settings=None, **params):
        """Create a job: a judge job when `automated` names a judge, else a programmatic one."""
        name = f"job-{next(self._numbers)}"
        body = "\n".join(json.dumps(row) for row in rows)
        self.client("s3").put_object(Bucket=BUCKET, Key=f"{name}.jsonl", Body=body.encode())
        dataset = {
            "taskType": task or ("General" if automated else "QuestionAndAnswer"),
            "dataset": {"name": "sample", "datasetLocation": {"s3Uri": f"s3://{BUCKET}/{name}.jsonl"}},
            "metricNames": metrics or ["Builtin.Correctness" if automated else "Builtin.Accuracy"],
        }
        live = {"modelIdentifier": model, "inferenceParams": json.dumps(settings or {})}
        request = {
            "jobName": name,
            "roleArn": self.role,
            "outputDataConfig": {"s3Uri": f"s3://{BUCKET}/out/"},
            "inferenceConfig": {"models": [{"bedrockModel": live}]},
            "evaluationConfig": {"automated": {"datasetMetricConfigs": [dataset], **(automated or {})}},
        }
        return self.client("bedrock").create_evaluation_job(**request | params)["jobArn"]

    def describe(self, arn):
        return self.client("bedrock").get_evaluation_job(jobIdentifier=arn)

    def files(self, prefix="out/"):
        s3 = self.client("s3")
        pages = s3.get_paginator("list_objects_v2").paginate(Bucket=BUCKET, Prefix=prefix)
        keys = [entry["Key"] for page in pages for entry in page.get("Contents", [])]
        return {key: s3.get_object(Bucket=BUCKET, Key=key)["Body"].read() for key in keys}

    def lines(self, arn):
        files = self.files()
        found = [body for key, body in files.items() if arn[-12:] in key and key.endswith("_output.jsonl")]
        return [line for body in found for line in body.splitlines()]

    def scores(self, arn):
        rows = [json.loads(line)["automatedEvaluationResult"]["scores"] for line in self.lines(arn)]
        return [{score["metricName"]: score["result"] for score in row} for row in rows]
