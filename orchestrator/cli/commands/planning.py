"""`plan`."""

from typing import Annotated

import typer

from orchestrator.cli.console import (
    DEFAULT_CONFIG,
    ConfigOption,
    JsonOption,
    SandboxOption,
    evaluation,
    print_json,
    print_table,
    say,
)
from orchestrator.common.errors import InputError
lazy from orchestrator.common.text import counted
lazy from orchestrator.common.wording import chance, listed, money
lazy from orchestrator.records.plan import Concern, Need, Outlook, Plan, Tokens


def plan(
    config: ConfigOption = DEFAULT_CONFIG,
    holdout: Annotated[bool, typer.Option("--holdout", help="Plan the hold-out's run. Its rows stay unseen.")] = False,
    expect: Annotated[
        list[str] | None,
        typer.Option("--expect", metavar="METRIC=RATE", help="The true rate that you expect of a good candidate."),
    ] = None,
    offline: Annotated[bool, typer.Option("--offline", help="Estimate tokens instead of asking AWS.")] = False,
    sandbox: SandboxOption = False,
    as_json: JsonOption = False,
) -> None:
    """Show a run's calls, its cost and its chance of a right verdict, before anything is spent.

    A few of the working sample's prompts are sent to Bedrock's free CountTokens. Without credentials or a
    network, tokens are estimated instead.

    \b
      bedrock-eval plan
      bedrock-eval plan --offline --expect match=0.915
    """
    rates = dict(map(_expectation, expect or ()))
    planned = evaluation(config, sandbox=sandbox).plan(holdout=holdout, expect=rates, offline=offline)
    if as_json:
        print_json(planned)
        return
    _print_costs(planned)
    if planned.outlook:
        _print_outlook(planned.outlook)
    else:
        say("\nNo chances are shown: that takes a `criterion` with a bar on a rate, a score or a p95.")
    print_concerns("Before you sign", planned.concerns)


def print_concerns(title: str, concerns: tuple[Concern, ...]) -> None:
    if concerns:
        say(f"\n{title}")
    for concern in concerns:
        say(f"  {concern.kind.replace('_', ' ').capitalize()}: {concern.message}")


def _expectation(text: str) -> tuple[str, float]:
    metric, _, rate = text.rpartition("=")
    try:
        return metric.strip(), float(rate)
    except ValueError:
        raise InputError(f'--expect takes a metric and a rate, such as match=0.92, not "{text}".') from None


def _print_costs(planned: Plan) -> None:
    rows = f"{counted(sum(planned.rows.values()), 'row')} in {counted(len(planned.rows), 'category', 'categories')}"
    side = "hold-out" if planned.slice == "holdout" else "working sample"
    say(f"{'SANDBOX. ' if planned.sandbox else ''}A run on the {side}: {rows}.\n")
    bought = planned.purchases
    counts = [(purchase.jobs, purchase.calls, purchase.judge_calls) for purchase in bought]
    lines = [(p.candidate, p.source, *own, _usd(p.usd)) for p, own in zip(bought, counts, strict=True)]
    total = ("Total", "", *map(sum, zip(*counts, strict=True)), _usd(planned.usd))
    print_table(("Candidate", "Source", "Jobs", "Calls", "Judge calls", "Cost"), [*lines, total], text_columns=2)
    say()
    for name, tokens in planned.tokens.items():
        say(f"{name}: {_tokens(tokens)}.")
    for note in planned.notes:
        say(note)


def _usd(usd: tuple[float, float] | None) -> str:
    return " to ".join(dict.fromkeys(money(end, "USD") for end in usd)).replace("to USD", "to") if usd else "unknown"


def _tokens(tokens: Tokens) -> str:
    output = "" if tokens.output is None else f" and {tokens.output:,.0f} output"
    basis = {
        "measured": f"measured in run {tokens.run}",
        "counted": "from CountTokens on a few prompts",
        "estimated": "estimated at four bytes a token",
    }
    return f"{tokens.input:,.0f} input{output} tokens a call, {basis[tokens.basis]}"


def _print_outlook(outlook: Outlook) -> None:
    good, *short = outlook.scenarios
    say(f"\nThe chance of each verdict. Your rule is {outlook.rule}.")
    say("In each line the truth misses one check by 0.1 of a point, and is comfortably over the rest:")
    say(f"{good.truth}.\n")
    lines = []
    for scenario in (good, *short):
        loose, strict = scenario.chances["estimate"], scenario.chances["confidence"]
        truth = scenario.just_under or "(none: GO is right)"
        shares = (loose.go, loose.no_go, loose.inconclusive, strict.go, strict.no_go, strict.inconclusive)
        lines.append((truth, *(" / ".join(f"{chance(s):>6}" for s in part) for part in (shares[:3], shares[3:]))))
    verdicts = "\nGO / NO-GO / INCONCL."
    print_table(("Just under on", f"estimate{verdicts}", f"confidence{verdicts}"), lines)
    say("\nThe sample that gives a comfortably good candidate its GO 80% of the time:\n")
    needs = [(need.rule, need.allocation, need.limited_by, _size(need)) for need in outlook.needs]
    print_table(("Rule", "Allocation", "Limited by", "Rows"), needs, text_columns=3)
    if scarce := list(dict.fromkeys(category for need in outlook.needs for category in need.short)):
        say(f"* The history has too few rows of {listed(scarce)}.")
    say(f"\n{outlook.recommendation}\n")
    if outlook.left_out:
        say(f"These chances leave out {listed(list(outlook.left_out), most=20)}, and take each to pass.")
    for assumption in outlook.assumptions:
        say(assumption)


def _size(need: Need) -> str:
    return "out of reach" if need.size is None else f"{'* ' if need.short else ''}about {need.size:,}"
