"""`demo`, `init` and `schema`."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal
lazy import tempfile

import typer

from orchestrator.cli.commands.running import print_result, watched_run
from orchestrator.cli.console import evaluation, print_json, say
lazy from orchestrator.api import Evaluation, Question
lazy from orchestrator.config.keys.source_keys import JudgeSettings
lazy from orchestrator.config.schema import json_schema
lazy from orchestrator.config.settings import Settings


def _column(meaning: str, *names: str) -> Any:
    return typer.Option(*names, metavar="COLUMN", help=meaning)


def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Where to work. By default a new temporary folder.")
    ] = None,
) -> None:
    """Run a built-in example in the sandbox. No AWS account is needed.

    It does the deciding run, on the hold-out, with --all-rows so that every table is full. It exits as `run` does.
    """
    folder = folder or Path(tempfile.mkdtemp(prefix="bedrock-eval-demo-"))
    config = Evaluation.init(folder).config
    say(
        f"The starter is in {folder}. Its history is synthetic, and the sandbox's models are simple stand-ins.",
        aside=True,
    )
    subject = evaluation(config)
    if subject.workspace().signature() is None:
        subject.sign(by="Demo")
    result = watched_run(subject.path, sandbox=True, holdout=True, all_rows=True)
    print_result(result, subject.path)
    raise typer.Exit(result.verdict.exit_code)


def init(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write it.")] = Path(),
    history: Annotated[Path | None, typer.Option(metavar="FILE", help="Fit a configuration to this table.")] = None,
    text: Annotated[str | None, _column("What the model is asked about.")] = None,
    truth: Annotated[str | None, _column("The right label, list or text, or none.")] = None,
    category: Annotated[str | None, _column("What each floor applies to, or none.")] = None,
    id_column: Annotated[str | None, _column("What names each case, or none.", "--id")] = None,
    baseline: Annotated[str | None, _column("What people answer today, or none.")] = None,
    date: Annotated[str | None, _column("When each case arrived, or none.")] = None,
    images: Annotated[str | None, _column("The paths of each case's photos, or none.")] = None,
    documents: Annotated[str | None, _column("The paths of each case's documents, or none.")] = None,
    messages: Annotated[str | None, _column("The turns before each text, or none.")] = None,
    context: Annotated[str | None, _column("Further columns to show, with commas between, or none.")] = None,
    files_folder: Annotated[str | None, typer.Option(metavar="DIR", help="Where those paths start.")] = None,
    date_order: Annotated[
        Literal["day_first", "month_first", "year_first"] | None, typer.Option(help="Of dates such as 03/04/26.")
    ] = None,
    truth_kind: Annotated[Literal["labels", "text"] | None, typer.Option(help="What the truth is made of.")] = None,
    truth_field: Annotated[str | None, typer.Option(metavar="KEY", help="Where each truth is a JSON object.")] = None,
    list_separator: Annotated[
        str | None, typer.Option(metavar="MARK", help="Between the truth's labels, or none.")
    ] = None,
    blank_truth: Annotated[
        Literal["empty_list", "unlabelled"] | None, typer.Option(help="What a blank truth means.")
    ] = None,
    number_labels: Annotated[
        Literal["plain", "as_written"] | None, typer.Option(help="Whether the label 1,230 is the number 1230.")
    ] = None,
    similar_labels: Annotated[
        Literal["same", "different"] | None, typer.Option(help="Whether labels such as A-1 and A1 are one.")
    ] = None,
    combine_rows: Annotated[bool | None, typer.Option(help="Whether rows that share an id are one case.")] = None,
    region: Annotated[str | None, typer.Option(metavar="NAME", help="By default that of your AWS settings.")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Of a text file, if not UTF-8.")] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="Of a workbook with several tables.")] = None,
    pad_short_rows: Annotated[
        bool, typer.Option("--pad-short-rows", help="For rows that leave off their blank last cells.")
    ] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Move files that you have edited aside.")] = False,
) -> None:
    """Write a configuration for your history, or the built-in example.

    What the history leaves in doubt, it asks; with no terminal, it stops and names the option to pass.
    Run again, it replaces its own files unless you have edited them.

    \b
      bedrock-eval init
      bedrock-eval init --history callouts.csv --region ap-southeast-2
    """
    written = Evaluation.init(
        folder,
        history=history,
        replace=replace,
        ask=_ask if _on_a_terminal() else None,
        text=text,
        truth=truth,
        category=category,
        id=id_column,
        baseline=baseline,
        date=date,
        images=images,
        documents=documents,
        messages=messages,
        context=context,
        files_folder=files_folder,
        date_order=date_order,
        truth_kind=truth_kind,
        truth_field=truth_field,
        list_separator=list_separator,
        blank_truth=blank_truth,
        number_labels=number_labels,
        similar_labels=similar_labels,
        combine_rows=combine_rows,
        region=region,
        encoding=encoding,
        sheet=sheet,
        pad_short_rows=pad_short_rows,
    )
    lines = [f"Wrote {path}" for path in written.paths]
    if history:
        lines += ["", "Guessed, and marked CHECK in evaluation.yaml:", *written.guesses, ""]
    lines.append("Next, in that folder: `bedrock-eval sign --by NAME`, then `bedrock-eval run --sandbox`.")
    lines.append("For real models, run `bedrock-eval setup` first, and leave out --sandbox.")
    say("\n".join(lines))


def _on_a_terminal() -> bool:
    return sys.stdin.isatty()


def _ask(question: Question) -> str:
    """There is no default: a guess that Enter accepts is still a guess."""
    numbered = {str(number): choice for number, choice in enumerate(question.choices, start=1)}
    say(question.text, aside=True)
    for number, choice in numbered.items():
        say(f"  {number}. {choice}: {question.choices[choice]}", aside=True)
    answers = {choice: choice for choice in question.choices} | numbered
    while (answer := typer.prompt("Number or name", err=True).strip()) not in answers:
        say("That is not one of them.", aside=True)
    return answers[answer]


def schema(judge: Annotated[bool, typer.Option("--judge", help="That of a judge's file instead.")] = False) -> None:
    """Print the JSON Schema of evaluation.yaml, for an editor."""
    print_json(json_schema(JudgeSettings if judge else Settings))
