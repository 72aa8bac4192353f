"""The least that a Bedrock client needs on loopback: `python stub.py DELAY` prints its URL, then serves.

It checks nothing and answers every Converse call after DELAY seconds, so it is never the bottleneck.
"""

import asyncio
import json
import random
import re
import sys

PROFILE = {
    "inferenceProfileArn": "arn:aws:bedrock:us-east-1:000000000000:application-inference-profile/benchmark000",
    "inferenceProfileId": "benchmark000",
    "inferenceProfileName": "benchmark",
    "models": [{"modelArn": "arn:aws:bedrock:us-east-1::foundation-model/amazon.nova-lite-v1:0"}],
}
MODEL = {"modelArn": "", "modelId": "amazon.nova-lite-v1:0", "modelName": "Nova Lite", "providerName": "Amazon"}
IDENTITY = (
    "<GetCallerIdentityResponse><GetCallerIdentityResult><Account>000000000000</Account>"
    "<Arn>arn:aws:iam::000000000000:user/benchmark</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>"
)
ANSWER = {
    "output": {"message": {"role": "assistant", "content": [{"text": '{"parts": ["SEAL-1"]}'}]}},
    "stopReason": "end_turn",
    "usage": {"inputTokens": 500, "outputTokens": 8, "totalTokens": 508},
    "metrics": {"latencyMs": 1},
}


def is_right(request: bytes) -> bool:
    """A `maxTokens` of 1,000 or more ends in the percentage of answers that are to be right."""
    found = re.search(rb'"maxTokens": ?(\d{4,})', request)
    return not found or random.Random(request.partition(b"requestMetadata")[0]).random() * 100 < int(found[1]) % 1000


async def serve(delay: float) -> None:
    calls = 0

    async def reply(path: str, request: bytes) -> str:
        nonlocal calls
        if path.endswith("/converse"):
            calls += 1
            await asyncio.sleep(delay)
            return json.dumps(ANSWER).replace("SEAL-1", "SEAL-1" if is_right(request) else "HOSE-2")
        if path == "/calls":
            made, calls = calls, 0
            return str(made)
        return (
            IDENTITY
            if request.startswith(b"Action=GetCallerIdentity")
            else json.dumps({**PROFILE, "inferenceProfileSummaries": [], "modelDetails": MODEL})
        )

    async def connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().lower().split("\r\n")
                headers = dict(line.split(": ", 1) for line in lines if line)
                request = await reader.readexactly(int(headers.get("content-length", 0)))
                body = await reply(first.split()[1], request)
                head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
                writer.write((head + body).encode())
        except asyncio.IncompleteReadError, ConnectionError:
            writer.close()

    server = await asyncio.start_server(connection, "127.0.0.1", 0, backlog=512)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(float(sys.argv[1])))
