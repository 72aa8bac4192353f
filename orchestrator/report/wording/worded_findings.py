"""A run's findings, with every sentence filled in from its facts."""

from collections.abc import Iterator
from dataclasses import replace

from orchestrator.common.text import counted
from orchestrator.common.wording import listed
from orchestrator.decision.findings import Findings, facts_of
from orchestrator.report.wording.comparison_wording import worded_comparison
from orchestrator.report.wording.verdict_wording import worded_verdict
from orchestrator.scoring.scored_run import Run


def findings_of(run: Run, *, against: Run | None = None) -> Findings:
    """With `against`, the comparison is with that run. The verdict keeps to the run's own reference."""
    facts = facts_of(run, against=against)
    return replace(
        facts,
        verdict=worded_verdict(facts.verdict, run),
        comparison=facts.comparison and worded_comparison(facts.comparison),
        notes=(
            *_confounds(facts),
            *_decorated_answers(run),
            *(note for evidence in run.evidence for note in evidence.notes),
        ),
    )


def _confounds(facts: Findings) -> Iterator[str]:
    """One sentence for all that differ from the same candidate in the same things."""
    alike: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for confound in facts.confounds:
        alike.setdefault((confound.first, confound.traits), []).append(confound.second)
    for (first, traits), others in alike.items():
        who = (
            f"{first} and {others[0]} differ" if len(others) == 1 else f"{first} differs from {listed(others, most=3)}"
        )
        yield f"{who} in more than one thing: {listed(list(traits))}."


def _decorated_answers(run: Run) -> Iterator[str]:
    for name in run.evaluated:
        answers = found.answers.values() if (found := run.find(name, "match")) else ()
        if decorated := sum(answer.decorated for answer in answers):
            yield (
                f"{decorated:,} of {counted(len(answers), 'answer')} from {name} came with decoration, such as "
                "Markdown or quotes. That is set aside for match and counts against valid. Production must remove it."
            )
