"""`sample` and `sign`."""

from typing import Annotated

import typer

from orchestrator.cli.commands.planning import print_concerns
from orchestrator.cli.console import (
    DEFAULT_CONFIG,
    ByOption,
    ConfigOption,
    JsonOption,
    evaluation,
    print_json,
    print_table,
    say,
)
lazy from orchestrator.planning.adequacy import thin_lines
lazy from orchestrator.report.history_lines import change_lines
lazy from orchestrator.signing.signed_rows import Sampled


def sample(
    config: ConfigOption = DEFAULT_CONFIG,
    redraw: Annotated[bool, typer.Option("--redraw", help="Replace signed rows. Then sign again.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Draw the sample and the hold-out, and write the datasets.

    It shows what became of every row of the history, and names each category that has too few rows for its
    floor. No model is called.
    """
    sampled = evaluation(config).sample(redraw=redraw)
    if as_json:
        print_json(sampled.summary())
    else:
        _print_sample(sampled)


def sign(by: ByOption, config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Record who agreed to the criterion, and freeze the sample.

    The signature holds settings and hashes, and no row's text: commit the signatures folder. Prompts and
    candidates may change without a new one.

    \b
      bedrock-eval sign --by "Service manager"
    """
    subject = evaluation(config)
    signature = subject.sign(by=by)
    briefing = subject.briefing()
    say(f"Signed by {signature.by} at {signature.at:%Y-%m-%d %H:%M} UTC, in {briefing.signature_path}.")
    holdout = f"a hold-out of {briefing.holdout_rows:,}" if briefing.holdout_rows else "no hold-out"
    say(f"It fixes a working sample of {briefing.working_rows:,} rows, {holdout}, and this criterion:")
    for line in briefing.criterion:
        say(f"  {line}")
    say("\nThe rows are drawn at random, so luck can give a wrong verdict.")
    for sentence in (*briefing.error_rates.sentences, *briefing.notes):
        say(sentence)
    print_concerns("Before you run", briefing.concerns)


def _print_sample(sampled: Sampled) -> None:
    working, census = sampled.working, sampled.working.census
    aside = "".join(f"; {reason}: {count:,}" for reason, count in census.set_aside.items())
    read = f"On {working.drawn_at:%Y-%m-%d} the history had" if sampled.change else "Read"
    say(f"{read} {census.read:,} rows. Usable: {census.usable:,}{aside}.\n")
    rows: list[tuple[object, ...]] = [
        (
            stratum.category
            + (" (exempt)" if stratum.exempt else "")
            + (f" (pools {len(stratum.pooled)})" if stratum.pooled else ""),
            f"{float(working.shares[stratum.category]):.1%}",
            stratum.available,
            len(working.by_category[stratum.category]),
            sampled.holdout_rows[stratum.category],
        )
        for stratum in working.strata
    ]
    rows.append(("Total", "100.0%", census.usable, len(working.rows), sum(sampled.holdout_rows.values())))
    print_table(("Category", "Traffic", "Usable", "Working sample", "Hold-out"), rows)
    say()
    for warning in (*thin_lines(sampled.thin), *sampled.gaps, *sampled.warnings):
        say(warning)
    if sampled.signed:
        say(f"These are the signed rows, drawn on {working.drawn_at:%Y-%m-%d}. `sample --redraw` replaces them.")
    for line in change_lines(sampled.change, working) if sampled.change else ():
        say(line)
    if sampled.datasets:
        say(f"Datasets: {sampled.datasets[0].parent}")
