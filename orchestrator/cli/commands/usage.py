"""`usage`."""

from collections.abc import Iterable

from orchestrator.cli.console import (
    DEFAULT_CONFIG,
    ConfigOption,
    JsonOption,
    RunArgument,
    SandboxOption,
    evaluation,
    print_json,
    print_table,
    say,
)
lazy from orchestrator.account.bill import Billed
lazy from orchestrator.account.logged_calls import Logged
lazy from orchestrator.account.run_usage import Metered
lazy from orchestrator.common.wording import money, number

UNKNOWN = "unknown"


def usage(
    run: RunArgument = None,
    config: ConfigOption = DEFAULT_CONFIG,
    sandbox: SandboxOption = False,
    as_json: JsonOption = False,
) -> None:
    """Compare a run's calls and cost with AWS's own records.

    It reads CloudWatch, the invocation log if there is one, and Cost Explorer, which charges USD 0.01 a request.
    """
    found = evaluation(config, sandbox=sandbox).usage(run)
    if as_json:
        print_json(found)
        return
    start, end = (f"{moment:%Y-%m-%d %H:%M}" for moment in (found.start, found.end))
    _say_all([f"{'SANDBOX run' if found.sandbox else 'Run'} {found.run}, {start} to {end} UTC.", *found.notes])
    _print_metrics(found.cloudwatch)
    _print_log(found.logs)
    _print_bill(found.bill)
    compared = any(line.agreement != "not compared" for each in found.cloudwatch.profiles for line in each.lines)
    say()
    _say_all(f"DISCREPANCY: {line}" for line in found.discrepancies)
    if not found.discrepancies:
        say("No unexplained difference." if compared or found.logs.lines else "AWS has no counts to compare yet.")


def _print_metrics(metered: Metered) -> None:
    say("\nCloudWatch, AWS/Bedrock")
    for profile in metered.profiles:
        say(f"\n{', '.join(profile.candidates)} (ModelId {profile.model_id})")
        rows = [
            (line.metric, line.statistic, line.agreement, _figure(line.ours, "-"), _figure(line.aws))
            for line in profile.lines
        ]
        print_table(("Metric", "Statistic", "Result", "Journal", "AWS"), rows, text_columns=3)
        _say_all(f"{line.metric}: {line.why}" for line in profile.lines if line.why)
    if metered.region is not None:
        say("\nWithout ModelId: every caller in the Region, with calls that failed before reaching a model")
        rows_of_region = [(name, "Sum", _figure(total)) for name, total in metered.region.items()]
        print_table(("Metric", "Statistic", "AWS"), rows_of_region, text_columns=2)
    _say_all(metered.notes)


def _print_log(logged: Logged) -> None:
    say("\nInvocation log")
    if logged.lines:
        rows = [
            (e.candidate, e.category, e.answers, e.logged, e.errors, _figure(e.input_tokens), _figure(e.output_tokens))
            for e in logged.lines
        ]
        print_table(("Candidate", "Category", "Journal", "Logged", "Errors", "Input", "Output"), rows, text_columns=2)
    _say_all(logged.notes)


def _print_bill(bill: Billed) -> None:
    say("\nCost Explorer, by the candidate's tag")
    rows = [
        (
            line.candidate,
            *(UNKNOWN if usd is None else money(usd, "USD") for usd in (line.harness_usd, line.billed_usd)),
        )
        for line in bill.lines
    ]
    print_table(("Candidate", "Harness, at the rates", "Billed"), rows)
    _say_all(bill.notes)


def _figure(value: float | None, absent: str = UNKNOWN) -> str:
    return absent if value is None else number(value)


def _say_all(lines: Iterable[str]) -> None:
    for line in lines:
        say(line)
