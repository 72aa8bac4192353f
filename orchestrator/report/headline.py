"""What a reader must see first: the decision, whether it is final, and why. It is the same in every form."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from orchestrator.common.text import counted
from orchestrator.common.wording import listed
from orchestrator.decision.findings import Findings
from orchestrator.records.verdict import CandidateVerdict, CheckResult, Verdict
from orchestrator.report.blocks import Tone
from orchestrator.report.flags import Flag, flags_of
from orchestrator.report.key_points import KeyPoint, key_points
from orchestrator.report.phrases import moment, tone_of
from orchestrator.report.sections.reach import floored_percent
from orchestrator.report.wording.check_wording import currency_of
from orchestrator.report.wording.plain_checks import plain_result

_CHOSEN_BECAUSE = frozendict(
    cheapest="is the cheapest",
    best_score="scores best",
    value="is worth the most",
    cheaper_and_as_good="costs less than the best scorer, and is not shown to be worse",
)


@dataclass(frozen=True, kw_only=True)
class Standing:
    """One candidate's result. `plain` says why in everyday words, of `check`; `reason`, in the criterion's own."""

    name: str
    model: str
    verdict: str
    tone: Tone
    qualifiers: tuple[str, ...]
    plain: str
    check: CheckResult | None
    reason: str
    caveats: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Headline:
    name: str
    about: str
    sandbox: bool
    verdict: str
    tone: Tone
    qualifiers: tuple[str, ...]
    sentence: str
    points: tuple[KeyPoint, ...]
    flags: tuple[Flag, ...]
    standings: tuple[Standing, ...]

    @property
    def summary(self) -> str:
        """Such as "GO (not final)"."""
        return qualified(self.verdict, self.qualifiers)


def qualified(verdict: str, qualifiers: tuple[str, ...]) -> str:
    return f"{verdict} ({', '.join(qualifiers)})" if qualifiers else verdict


def headline_of(findings: Findings, *, texts: bool) -> Headline:
    run, verdict = findings.run, findings.verdict
    cases = counted(len(run.sample.rows), "held-back case" if verdict.slice == "holdout" else "past case")
    coverage = run.sample.census.coverage
    covers = f". It covers {floored_percent(coverage)} of the history" if coverage < 1 else ""
    return Headline(
        name=run.manifest.name,
        about=f"Run {verdict.run}, {moment(run.manifest.at)}, on {'up to ' if run.in_waves else ''}{cases}{covers}",
        sandbox=verdict.sandbox,
        verdict=verdict.verdict or "NO VERDICT",
        tone=tone_of(verdict.verdict, final=verdict.final),
        qualifiers=("final" if verdict.final else "not final",) if verdict.verdict == "GO" else (),
        sentence=_sentence(findings),
        points=tuple(key_points(findings)),
        flags=tuple(flags_of(findings)),
        standings=tuple(_standing(findings, name, texts=texts) for name in verdict.candidates),
    )


def _sentence(findings: Findings) -> str:
    verdict, name = findings.verdict, findings.ranking[0]
    if verdict.verdict is None:
        return "These are scores only, not held against a bar."
    subject = f"The accepted candidate, {name}," if verdict.accepted else f'The candidate "{name}"'
    if verdict.verdict == "GO":
        meets = "meets the agreed bar." if verdict.final else "meets the agreed bar so far. Do not act on it yet."
        return f"{subject} {meets}{_choice(verdict)}"
    results = {n: c.verdict for n, c in verdict.candidates.items() if verdict.accepted in (None, n)}
    alone = len(results) == 1
    if verdict.verdict == "NO-GO":
        return f"{subject} does not meet the agreed bar." if alone else "No candidate meets the agreed bar."
    if set(results.values()) == {"NOT-EVALUATED"}:
        return f"{subject} could not be evaluated." if alone else "No candidate could be evaluated."
    undecided = listed([f'"{name}"' for name, result in results.items() if result != "NO-GO"], most=2)
    return f"Nothing is decided. This test could not tell whether {undecided} can meet the agreed bar."


def _choice(verdict: Verdict) -> str:
    passing = sum(candidate.verdict == "GO" for candidate in verdict.candidates.values())
    if passing < 2 or verdict.accepted or (choice := verdict.choice) is None:
        return ""
    if choice.basis == "only":
        return f" Of the {passing} that pass, it alone leaves no doubt."
    among = "those that leave no doubt" if choice.confirmed_only or choice.final_only else f"the {passing} that pass"
    return f" Of {among}, it {_CHOSEN_BECAUSE[choice.basis]}."


def _standing(findings: Findings, name: str, *, texts: bool) -> Standing:
    verdict, settings = findings.verdict, findings.run.config.settings
    result = verdict.candidates[name]
    role = ("accepted",) if name == verdict.accepted else ("recommended",) if name == verdict.recommended else ()
    doubt = ("not final",) if result.not_final else ("with doubts",) if result.doubts and result.verdict == "GO" else ()
    plain, check = plain_result(result, currency_of(settings))
    reason = result.reason
    if result.verdict == "NOT-EVALUATED" and not texts:
        # AWS's messages can quote the request that it refused.
        error = re.search(r"\b[A-Z][A-Za-z]+Exception\b", reason)
        plain = reason = f"AWS would not run it{f' ({error[0]})' if error else ''}. The full scorecard has its message."
    chosen = verdict.recommendation if role == ("recommended",) and _choice(verdict) else None
    return Standing(
        name=name,
        model=settings.candidates[name].label,
        verdict=result.verdict or "NO VERDICT",
        tone=tone_of(result.verdict, final=not result.not_final),
        qualifiers=doubt + role,
        plain=plain,
        check=check,
        reason=reason,
        caveats=(*result.doubts, *_more_rows(result), *([chosen] if chosen else [])),
    )


def _more_rows(result: CandidateVerdict) -> Iterator[str]:
    if result.more_rows:
        yield (
            f"It is about {counted(sum(result.more_rows.values()), 'row')} short of settled. Each new draw faces a "
            "stricter test, so draw just once more, with `allocation: waves` and the size that `plan` gives."
        )
