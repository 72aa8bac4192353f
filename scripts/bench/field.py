"""Which is the cheapest of eight models that passes? Ours in waves, beside other tools on the best fixed sample.

    python scripts/bench/field.py --inspect ENV/bin/python --promptfoo PATH/promptfoo

The other tools get the smallest fixed sample that settles the same question, 760 rows for each model, and are
timed only until they have got through those calls. The stub answers in 200 ms, 64 calls at a time.
"""

import argparse
import csv
import json
import random
import statistics
import tempfile
from pathlib import Path

from harness import CHARACTERS, CONCURRENCY, contenders, stub_at, write_promptfoo
from workload import COMMAND, MODEL, timed, write_evaluation

MATCH_RATES = (65, 80, 93, 85, 94, 95, 95, 96)
SHARES = (45, 22, 14, 10, 9)
CAP, FIXED_CALLS, DELAY = 880, 6080, 0.2


def write_field(folder: Path, seed: int) -> None:
    """The stub reads each model's match rate from its `max_tokens`, and draws its luck from the whole request."""
    candidates = {
        f"model-{place}": {
            "model": MODEL,
            "prompt": {"max_tokens": 1000 * place + rate},
            "usd_per_million": {"input": place, "output": place},
        }
        for place, rate in enumerate(MATCH_RATES, 1)
    }
    check = {"metric": "match", "at_least": 0.88, "each_category_at_least": 0.8}
    write_evaluation(
        folder,
        rows=FIXED_CALLS,
        characters=CHARACTERS,
        candidates=candidates,
        sample={"size": CAP, "allocation": "waves", "seed": seed},
        harness={"stream": False, "concurrency": CONCURRENCY},
        criterion={"rule": "confidence", "checks": [check]},
    )
    texts = json.loads((folder / "prompts.json").read_bytes())
    categories = random.Random(seed).choices(range(len(SHARES)), SHARES, k=len(texts))
    with (folder / "history.csv").open("w", newline="") as file:
        lines = ([text, f"kind {category}", "SEAL-1"] for text, category in zip(texts, categories, strict=True))
        csv.writer(file).writerows([["text", "category", "truth"], *lines])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for tool in ("inspect", "promptfoo"):
        parser.add_argument(f"--{tool}")
    parser.add_argument("--turns", type=int, default=4, help="of ours, each on a draw of its own")
    options = parser.parse_args()
    tools, seconds = contenders(argparse.Namespace(**vars(options), llmeter=None)), []
    with stub_at(DELAY) as stub, tempfile.TemporaryDirectory() as scratch:
        for seed in range(options.turns):
            write_field(folder := Path(scratch, str(seed)), seed)
            timed([*COMMAND, "sign", "--by", "Benchmark"], folder)
            name = ("bedrock-eval run", "Evaluation().run()")[seed % 2]
            seconds.append(timed(tools[name], folder, stub.url).seconds)
            verdict = json.loads(next(folder.glob("runs/*/verdict.json")).read_bytes())
            print(f"{name:20} {seconds[-1]:7.2f} s {stub.calls():6,} calls: {verdict['recommended']}", flush=True)
        write_promptfoo(folder, stub.url)
        for name in [name for name in ("promptfoo", "Inspect AI") if name in tools]:
            taken = timed(tools[name], folder, stub.url).seconds
            print(
                f"{name:20} {taken:7.2f} s {stub.calls():6,} calls: {taken / statistics.fmean(seconds):.1f}x our mean"
            )


if __name__ == "__main__":
    main()
