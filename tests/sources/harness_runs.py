from orchestrator.sandbox import Reply


def operations(ran, candidate="larger"):
    return ran.json["candidates"][candidate]["operations"]


def usage(**counts):
    return Reply(usage={"inputTokens": 1850, "outputTokens": 240, "totalTokens": 2090, **counts})
