"""What runners leave in the bucket, and a quick way to sign."""

import json

from orchestrator import Evaluation
from tests.project import BUCKET

STATE = "bedrock-eval/trial/state/"
LEASE = "bedrock-eval/trial/lease/holder.json"


def keys(s3, prefix=STATE):
    return [item["Key"] for item in s3.list_objects_v2(Bucket=BUCKET, Prefix=prefix).get("Contents", [])]


def stored(s3, key):
    return json.loads(s3.get_object(Bucket=BUCKET, Key=key)["Body"].read())


def sign(project, by="Service manager"):
    """Through the API, which spares the command's simulation of error rates."""
    project.configure()
    return Evaluation(project.root / "evaluation.yaml").sign(by=by)
