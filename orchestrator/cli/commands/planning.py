"""`plan`."""

from collections.abc import Sequence
from typing import Annotated
lazy from dataclasses import astuple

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
lazy from orchestrator.records.results.plan import Concern, Need, Outlook, Plan, Purchase, Tokens
lazy from orchestrator.records.verdict import Rule
lazy from orchestrator.report.wording.pilot_wording import need_sentence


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
    """Show what a run would cost, and its chance of a right verdict.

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
    for need in planned.pilots:
        say(f"\n{need_sentence(need)}")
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
    expected = [purchase.expected for purchase in planned.purchases if purchase.expected]
    say(f"{'SANDBOX. ' if planned.sandbox else ''}A run on the {side}: {'at most ' if expected else ''}{rows}.\n")
    if expected:
        say("Expected, if every candidate is needed and good:")
        _print_purchases(expected, planned.expected_usd)
        say("At most, and with --all-rows:")
    _print_purchases(planned.purchases, planned.usd)
    for name, tokens in planned.tokens.items():
        say(f"{name}: {_tokens(tokens)}.")
    for note in planned.notes:
        say(note)


def _print_purchases(bought: Sequence[Purchase], usd: tuple[float, float] | None) -> None:
    counts = [(purchase.jobs, purchase.calls, purchase.judge_calls) for purchase in bought]
    lines = [(p.candidate, p.source, *own, _usd(p.usd)) for p, own in zip(bought, counts, strict=True)]
    total = ("Total", "", *map(sum, zip(*counts, strict=True)), _usd(usd))
    print_table(("Candidate", "Source", "Jobs", "Calls", "Judge calls", "Cost"), [*lines, total], text_columns=2)
    say()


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
    good = outlook.scenarios[0]
    say(f"\nThe chance of each verdict. Your rule is {outlook.rule}.")
    say(f"The first line is for a good candidate: {good.truth}.")
    say("Each other line is for one that is 0.1 of a point under one bar, and good otherwise.\n")
    _print_chances(outlook)
    if (poor := outlook.clearly_short) and poor.rows:
        ruled_out = chance(poor.chances["confidence"].no_go)
        say(
            f"With {poor.truth}, a candidate gets its NO-GO {ruled_out} of the time, after {poor.rows.calls:,.0f} rows."
        )
    say("\nThe sample that gives a good candidate its GO 80% of the time:\n")
    needs = [(need.rule, need.allocation, need.limited_by, _size(need)) for need in outlook.needs]
    print_table(("Rule", "Allocation", "Limited by", "Rows"), needs, text_columns=3)
    if scarce := list(dict.fromkeys(category for need in outlook.needs for category in need.short)):
        say(f"* The history has too few rows of {listed(scarce)}.")
    say(f"\n{outlook.recommendation}\n")
    if outlook.left_out:
        say(f"These chances leave out {listed(list(outlook.left_out), most=20)}, and take each to pass.")
    for assumption in outlook.assumptions:
        say(assumption)


def _print_chances(outlook: Outlook) -> None:
    """Under waves, the rows that they take stand in place of the estimate rule, which has none."""
    in_waves = outlook.clearly_short is not None
    rules: tuple[Rule, ...] = ("confidence",) if in_waves else ("estimate", "confidence")
    lines = []
    for scenario in outlook.scenarios:
        chances = [astuple(scenario.chances[rule]) for rule in rules]
        rows = [round(scenario.rows.calls or scenario.rows.jobs)] if scenario.rows else []
        truth = scenario.just_under or "(none: GO is right)"
        lines.append((truth, *(" / ".join(f"{chance(share):>6}" for share in each) for each in chances), *rows))
    verdicts = [f"{rule}\nGO / NO-GO / INCONCL." for rule in rules]
    print_table(("Just under on", *verdicts, *(["Mean rows"] if in_waves else [])), lines)


def _size(need: Need) -> str:
    return "out of reach" if need.size is None else f"{'* ' if need.short else ''}about {need.size:,}"
