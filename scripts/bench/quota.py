"""The harness against a sandbox quota that binds, known and then unknown, beside a bare boto3 pool.

The quota's minute is a real one, so this takes about five minutes.
"""

import json
import sys
import tempfile
from pathlib import Path

from workload import COMMAND, HERE, MODEL, timed, write_evaluation

from orchestrator.sandbox import Quota, Reply, Sandbox, Script

ROWS, CONCURRENCY, TOKENS_A_MINUTE, BURNDOWN = 1000, 64, 200_000, 5
USAGE = {"inputTokens": 500, "outputTokens": 12}
SETTLED = USAGE["inputTokens"] + BURNDOWN * USAGE["outputTokens"]


def attempt(name: str, folder: Path, command: list[str], listed: str) -> None:
    quota = Quota(tokens=TOKENS_A_MINUTE, burndown=BURNDOWN, listed=listed)
    script = Script(quotas=[quota], replies=[Reply(text='{"parts": ["SEAL-1"]}', usage=USAGE)], delay=0.2)
    with Sandbox(folder / name, script=script) as sandbox:
        output = timed(command, folder, sandbox.url).output
    calls = sandbox.calls("Converse", "ConverseStream")
    answered = sorted(call.at for call in calls if call.status == 200)
    throttled = len(calls) - len(answered)
    # Up to the first call of the last minute, whose quota the rows that were left could not fill.
    starts = [index for index in range(1, len(answered)) if answered[index] - answered[index - 1] > 20]
    sustained = ""
    if starts:
        rate = starts[-1] * SETTLED * 60 / (answered[starts[-1]] - answered[0])
        sustained = f", {rate / TOKENS_A_MINUTE:.1%} of the quota sustained"
    reported = json.loads(output)
    lost = reported if isinstance(reported, int) else reported["candidates"]["only"]["checks"][0]["unscored"]
    print(f"{name}: {lost:,} rows lost, {throttled:,} of {len(calls):,} attempts throttled{sustained}", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        candidates = {"only": {"model": MODEL, "quota": {"burndown": BURNDOWN}}}
        write_evaluation(
            folder, rows=ROWS, characters=2000, harness={"concurrency": CONCURRENCY}, candidates=candidates
        )
        timed([*COMMAND, "sign", "--by", "Benchmark"], folder)
        attempt("bare pool", folder, [sys.executable, str(HERE / "with_pool.py"), MODEL, str(CONCURRENCY)], "applied")
        attempt("quota known", folder, [*COMMAND, "run", "--json"], "applied")
        attempt("quota unknown", folder, [*COMMAND, "run", "--json"], "absent")


if __name__ == "__main__":
    main()
