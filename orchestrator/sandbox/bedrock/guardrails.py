"""A guardrail around a Converse call. The script says which exist, and what each blocks or masks."""

from dataclasses import replace

from orchestrator.sandbox.cloud import Cloud
from orchestrator.sandbox.http.wire import Call, Json, invalid
from orchestrator.sandbox.models.generation import Generation
from orchestrator.sandbox.script import Guardrail, Script

BLOCKED_MESSAGE = "Sorry, the model cannot answer this question."

_CHARACTERS_A_UNIT = 1000


def guarded(script: Script, params: Json, prompt: str, reply: Generation) -> Generation:
    """As on AWS, a blocked input uses no tokens, and a tool's input is never checked."""
    if not (config := params.get("guardrailConfig")):
        return reply
    guardrail = _find(script, config)
    asked = _assessment(guardrail, prompt)
    trace: Json = {"inputAssessment": {guardrail.id: asked}}
    if "topicPolicy" in asked:
        usage = {"inputTokens": 0, "outputTokens": 0, "totalTokens": 0}
        reply = replace(_blocked(reply), usage=usage)
    elif not reply.tool:
        said = _assessment(guardrail, reply.text)
        trace["outputAssessments"] = {guardrail.id: [said]}
        if "topicPolicy" in said:
            reply = _blocked(reply)
        elif guardrail.masks and guardrail.masks in reply.text:
            found = {"match": guardrail.masks, "type": "NAME", "action": "ANONYMIZED"}
            said["sensitiveInformationPolicy"] = {"piiEntities": [found], "regexes": []}
            text = reply.text.replace(guardrail.masks, "{NAME}")
            reply = replace(reply, text=text, stop_reason="guardrail_intervened")
    if config.get("trace", "disabled") == "disabled":
        return reply
    return replace(reply, extra={**reply.extra, "trace": {"guardrail": trace}})


def get_guardrail(cloud: Cloud, call: Call) -> Json:
    guardrail = _find(cloud.script, {"guardrailVersion": "DRAFT", **call.params})
    described: Json = {
        "name": guardrail.id,
        "guardrailId": guardrail.id,
        "guardrailArn": cloud.arn(call.region, f"guardrail/{guardrail.id}"),
        "version": guardrail.version,
        "status": "READY",
        "createdAt": "2027-01-01T00:00:00Z",
        "updatedAt": "2027-01-01T00:00:00Z",
        "blockedInputMessaging": BLOCKED_MESSAGE,
        "blockedOutputsMessaging": BLOCKED_MESSAGE,
    }
    if guardrail.profile:
        arn = cloud.arn(call.region, f"guardrail-profile/{guardrail.profile}")
        described["crossRegionDetails"] = {"guardrailProfileId": guardrail.profile, "guardrailProfileArn": arn}
    return described


def _find(script: Script, config: Json) -> Guardrail:
    name, version = config.get("guardrailIdentifier", "").rpartition("/")[2], config.get("guardrailVersion", "")
    if script.guardrails is None:
        return Guardrail(id=name, version=version)
    for guardrail in script.guardrails:
        if guardrail.id == name and guardrail.version == version:
            return guardrail
    raise invalid("The guardrail identifier or version provided in the request does not exist.")


def _assessment(guardrail: Guardrail, text: str) -> Json:
    usage = {"topicPolicyUnits": -(-len(text) // _CHARACTERS_A_UNIT), "wordPolicyUnits": 1}
    assessment: Json = {"invocationMetrics": {"usage": usage}}
    if topics := [name for name, phrase in guardrail.topics.items() if phrase in text]:
        assessment["topicPolicy"] = {"topics": [{"name": name, "type": "DENY", "action": "BLOCKED"} for name in topics]}
    return assessment


def _blocked(reply: Generation) -> Generation:
    return replace(reply, text=BLOCKED_MESSAGE, reasoning="", tool="", stop_reason="guardrail_intervened")
