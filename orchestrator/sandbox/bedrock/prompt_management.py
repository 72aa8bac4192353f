"""GetPrompt, for the managed prompts that the script holds."""

from orchestrator.sandbox.cloud import Cloud
from orchestrator.sandbox.http.wire import Call, Json, ServiceError


def get_prompt(cloud: Cloud, call: Call) -> Json:
    """Without a version it gives the draft, as AWS does."""
    identifier, _, in_arn = call.params["promptIdentifier"].rpartition("/")[2].partition(":")
    version = call.params.get("promptVersion") or in_arn or "DRAFT"
    if (variant := cloud.script.prompts.get(f"{identifier}:{version}")) is None:
        raise ServiceError("ResourceNotFoundException", f"Prompt {identifier} has no version {version}.", 404)
    return {
        "id": identifier,
        "arn": f"arn:aws:bedrock:{call.region}:{cloud.script.account}:prompt/{identifier}:{version}",
        "name": identifier,
        "version": version,
        "createdAt": "2027-01-01T00:00:00Z",
        "updatedAt": "2027-01-01T00:00:00Z",
        "defaultVariant": "default",
        "variants": [{"name": "default", **variant}],
    }
