"""What the sandbox refuses of a request that is more than one text."""

import pytest
from botocore.exceptions import ClientError

from orchestrator.sandbox import Script
from tests.photos import photo
from tests.project import CHEAPER, LARGER, REGION

TEXT = {"text": "Which parts?"}
TOOLS = [{"toolSpec": {"name": "pick", "inputSchema": {"json": {"type": "object"}}}}]


def image(content, form="png"):
    return {"image": {"format": form, "source": {"bytes": content}}}


def document(name):
    return {"document": {"format": "txt", "name": name, "source": {"bytes": b"worn"}}}


def said(*content, role="user"):
    return {"role": role, "content": list(content)}


REFUSED = {
    "at most 20 images": {"messages": [said(*[image(photo())] * 21, TEXT)]},
    "exceeds 3750000 bytes": {"messages": [said(image(photo() + bytes(3_750_000)), TEXT)]},
    "8000 pixels": {"messages": [said(image(photo(size=(8001, 1))), TEXT)]},
    "image/jpeg": {"messages": [said(image(photo(), "jpeg"), TEXT)]},
    "Document names": {"messages": [said(document("report.txt"), TEXT)]},
    "text block must be included": {"messages": [said(document("report"))]},
    "Only a user's turn": {"messages": [said(TEXT), said(image(photo()), role="assistant"), said(TEXT)]},
    "must alternate": {"messages": [said(TEXT), said(TEXT)]},
    "end with the user": {"messages": [said(TEXT), said(TEXT, role="assistant")]},
    "support the image": {"modelId": "amazon.nova-micro-v1:0", "messages": [said(image(photo()), TEXT)]},
    "service tier": {"modelId": LARGER, "serviceTier": {"type": "flex"}},
    "not in toolConfig": {"toolConfig": {"tools": TOOLS, "toolChoice": {"tool": {"name": "other"}}}},
    "does not exist": {"guardrailConfig": {"guardrailIdentifier": "gr1", "guardrailVersion": "1"}},
}


def test_converse_refuses_what_bedrock_would(aws):
    aws.script = Script(delay=0, guardrails=[])
    client = aws.session(REGION).client("bedrock-runtime")
    for message, request in REFUSED.items():
        with pytest.raises(ClientError, match=message):
            client.converse(**{"modelId": CHEAPER, "messages": [said(TEXT)], **request})
