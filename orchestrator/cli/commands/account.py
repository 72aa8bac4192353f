"""`setup`, `doctor` and `cleanup`."""

import sys
from collections.abc import Callable
from typing import Annotated

import typer

from orchestrator.cli.console import (
    DEFAULT_CONFIG,
    ConfigOption,
    JsonOption,
    SandboxOption,
    evaluation,
    print_json,
    say,
)
from orchestrator.common.errors import EvaluationError, InputError
lazy from orchestrator.account.cleanup import Cleanup
lazy from orchestrator.account.setup import Setup
lazy from orchestrator.common.text import counted

YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Go ahead without asking.")]


def setup(
    config: ConfigOption = DEFAULT_CONFIG,
    yes: YesOption = False,
    kms: Annotated[bool, typer.Option("--kms", help="Also make a KMS key, and encrypt with it.")] = False,
    template: Annotated[bool, typer.Option("--template", help="Print only the CloudFormation template.")] = False,
    policy: Annotated[bool, typer.Option("--policy", help="Print only the policy that you need.")] = False,
    sandbox: SandboxOption = False,
    as_json: JsonOption = False,
) -> None:
    """Make the bucket and the roles, as a CloudFormation stack.

    It asks first, and with no terminal and no --yes it only prints. Once the stack is deployed, it writes the
    bucket and the role into the configuration. Run it again after changing a model.

    \b
      bedrock-eval setup
      bedrock-eval setup --template > stack.json
    """
    if sum((template, policy, as_json)) > 1 or (yes and (template or policy)):
        raise InputError("--template and --policy print one document and deploy nothing. Give either alone.")
    subject = evaluation(config, sandbox=sandbox)
    if template or policy:
        planned = subject.setup(kms=kms)
        print_json(planned.template if template else planned.caller_policy)
        for note in planned.notes:
            say(note, aside=True)
        return

    def consent(plan: Setup) -> bool:
        _print_plan(plan, str(config), aside=as_json)
        return _agreed("Deploy it?", yes=yes)

    done = subject.setup(kms=kms, consent=consent)
    if as_json:
        print_json(done)
    else:
        _print_outcome(done, str(config), sandbox=sandbox)


def doctor(config: ConfigOption = DEFAULT_CONFIG, sandbox: SandboxOption = False, as_json: JsonOption = False) -> None:
    """Check the account against the configuration. No model is called and nothing is changed.

    It exits 2 if anything would stop a run or one of its candidates. What you may not check is "not checked".
    """
    found = evaluation(config, sandbox=sandbox).doctor()
    faults = sum(each.faulty for each in found)
    if as_json:
        print_json(found)
    else:
        for each in found:
            say(f"{each.state.upper() if each.faulty else each.state:<12} {each.subject}: {each.message}")
        skipped = sum(each.state == "not checked" for each in found)
        unchecked = f" {counted(skipped, 'check')} could not be made." if skipped else ""
        say(f"\n{counted(faults, 'fault') if faults else 'No fault'} found.{unchecked}")
    if faults:
        raise typer.Exit(InputError.exit_code)


def cleanup(
    config: ConfigOption = DEFAULT_CONFIG,
    yes: YesOption = False,
    state: Annotated[bool, typer.Option("--state", help="Also the bucket's runs, samples and signatures.")] = False,
    stop_jobs: Annotated[bool, typer.Option("--stop-jobs", help="Give up jobs that a run still waits for.")] = False,
    keep_stack: Annotated[bool, typer.Option("--keep-stack", help="Leave what `setup` made.")] = False,
    sandbox: SandboxOption = False,
    as_json: JsonOption = False,
) -> None:
    """Remove what this evaluation created in AWS, and nothing else.

    It lists and asks first, and with no terminal and no --yes it only lists. No local file is removed.
    """
    aside = as_json

    def consent(plan: Cleanup) -> bool:
        _print_cleanup(plan, lambda line: say(line, aside=aside))
        return bool(plan.items) and not plan.obstacles and _agreed("Remove these for good?", yes=yes)

    subject = evaluation(config, sandbox=sandbox)
    done = subject.cleanup(state=state, stop_jobs=stop_jobs, keep_stack=keep_stack, consent=consent)
    if as_json:
        print_json(done)
    elif done.carried_out:
        say(f"Removed {len(done.items) - len(done.failures)} of {len(done.items)}.")
    elif done.items and not done.obstacles:
        say("Nothing was removed. `bedrock-eval cleanup --yes` removes these.")
    if done.failures:
        raise EvaluationError("\n".join(["Some remain. Mend this and repeat the command.", *done.failures]))
    if done.obstacles and yes:
        raise EvaluationError("Nothing was removed, since jobs are in use. Wait for them, or add --stop-jobs.")


def _agreed(question: str, *, yes: bool) -> bool:
    return yes or (_on_a_terminal() and typer.confirm(question, default=False, err=True))


def _on_a_terminal() -> bool:
    """A pipe cannot consent: whatever is in it was not an answer to our question."""
    return sys.stdin.isatty()


def _print_plan(plan: Setup, config: str, *, aside: bool) -> None:
    lines = [
        f"{'SANDBOX: the' if plan.sandbox else 'The'} stack {plan.stack}, to be "
        f"{'updated' if plan.exists else 'created'} in account {plan.account}, {plan.region}:",
        *(f"  {line}" for line in plan.contents),
        *plan.notes,
    ]
    if plan.settings:
        lines += [f"Then, in {config}:", *(f"  {key}: {value}" for key, value in plan.settings.items())]
    say("\n".join(lines), aside=aside)


def _print_outcome(done: Setup, config: str, *, sandbox: bool) -> None:
    if not done.deployed:
        say("\nThe template (`setup --template` prints it alone):")
        print_json(done.template)
    say("\nWhoever runs the evaluation needs this policy, or more (`setup --policy` prints it alone):")
    print_json(done.caller_policy)
    if not done.deployed:
        tags = " ".join(f"{key}={value}" for key, value in done.tags.items())
        say(f"\nNothing was changed. Deploy it with `bedrock-eval setup --yes`, or as the stack {done.stack}")
        say(f"with the tags {tags} and CAPABILITY_NAMED_IAM.")
        return
    say(f"\nDeployed {done.stack}.")
    if sandbox:
        say(f"It is in the sandbox, so {config} is left as it was.")
    elif done.settings:
        say(f"Wrote to {config}:" if done.written else f"{config} could not be edited safely. Put these in it:")
        say("\n".join(f"  {key}: {value}" for key, value in done.settings.items()))
    say("Next: `bedrock-eval sign --by NAME`, then `bedrock-eval run`. A new role can take two minutes to work.")


def _print_cleanup(plan: Cleanup, show: Callable[[str], None]) -> None:
    where = f"{'SANDBOX ' if plan.sandbox else ''}account {plan.account}, {plan.region}"
    show(f"To remove from {where}:" if plan.items else f"There is nothing to remove from {where}.")
    for item in plan.items:
        show(f"  {item.kind}: {item.name}")
    for heading, lines in (("Kept:", plan.kept), ("Nothing is removed, without --stop-jobs, while:", plan.obstacles)):
        if lines:
            show("\n  ".join([heading, *lines]))
