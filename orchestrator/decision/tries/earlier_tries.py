"""The tries that earlier looks amount to, and the part of alpha that they leave for the next."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from orchestrator.records.looks import Look, LookResult
from orchestrator.records.manifest import Manifest


@dataclass(frozen=True, kw_only=True)
class Try:
    """One candidate's answers to one set of rows. `looks` has the look that began it, then any that reused it.

    It is held to alpha / `k`. `origins` names the runs that paid for it.
    """

    candidate: str
    variant: str
    origins: frozenset[str]
    k: int
    looks: tuple[Look, ...]

    @property
    def results(self) -> list[tuple[Look, LookResult]]:
        found = [(look, look.results.get(self.candidate)) for look in self.looks]
        return [(look, result) for look, result in found if result and result.verdict != "NOT-EVALUATED"]

    @property
    def refused(self) -> bool:
        """Whether AWS would not run it, so that it showed nothing."""
        return self.looks[-1].verdict_of(self.candidate) == "NOT-EVALUATED" and not self.results

    @property
    def abandoned(self) -> bool:
        """Whether it was killed or stopped, and never finished. Format 1 did not record that."""
        return all(look.number and not look.results for look in self.looks)


def contenders(manifest: Manifest, candidate: str) -> int:
    """The `k` of the confidence rule: this candidate's GO is held to alpha / k."""
    look, variant, has_holdout = manifest.look(), manifest.variants[candidate], manifest.holdout_rows > 0
    looks = [*(other for other in looks_of(manifest) if _shares_alpha(other, look, has_holdout=has_holdout)), look]
    if look.slice == "holdout" or not has_holdout:
        return try_of(tries_in(looks), look, candidate).k
    # While a hold-out is there to decide, other prompts on the working rows are free, and only repeats count.
    own = [replace(other, variants={n: v for n, v in other.variants.items() if v == variant}) for other in looks]
    found = try_of(tries_in(own), look, candidate)
    rivals = 1 if found.looks[0].reevaluated == candidate else len(set(look.variants.values()))
    return found.k * rivals


def _shares_alpha(earlier: Look, look: Look, *, has_holdout: bool) -> bool:
    """A redraw changes nothing here, and nor does doing away with the hold-out. Sandbox runs count apart."""
    return earlier.sandbox == look.sandbox and (earlier.slice == look.slice or not has_holdout)


def tries_in(looks: Iterable[Look]) -> list[Try]:
    """The first `n` tries get alpha / n each, and `n` more after `spent` get alpha / (spent * (spent + n)) each.

    That is alpha * (1/spent - 1/(spent + n)) for the lot, so all later tries together get less than one alpha,
    however many there are. Measuring again what has passed, or what was accepted, spends nothing.
    """
    tries: list[Try] = []
    by_variant: dict[str, list[int]] = {}
    spent = 0
    for look in (look for look in looks if look.purpose != "try"):
        begun = {}
        for name, variant in look.variants.items():
            own = by_variant.setdefault(variant, [])
            origins = frozenset(look.origins.get(name, (look.run,)))
            if (at := next((n for n in reversed(own) if _goes_on_with(look, name, tries[n])), None)) is not None:
                tries[at] = replace(tries[at], origins=tries[at].origins | origins, looks=(*tries[at].looks, look))
            else:
                begun[name] = (origins, _settled_k(look, name, tries[own[-1]] if own else None))
        further = [name for name, (_, k) in begun.items() if k is None]
        shared_k = max(spent, 1) * (spent + len(further))
        spent += sum(look.verdict_of(name) != "NOT-EVALUATED" for name in further)
        for name, (origins, k) in begun.items():
            variant = look.variants[name]
            by_variant[variant].append(len(tries))
            tries.append(Try(candidate=name, variant=variant, origins=origins, k=k or shared_k, looks=(look,)))
    return tries


def try_of(tries: Sequence[Try], look: Look, candidate: str) -> Try:
    return next(found for found in reversed(tries) if (found.candidate, found.looks[-1].run) == (candidate, look.run))


def _goes_on_with(look: Look, candidate: str, earlier: Try) -> bool:
    """Whether a look reuses a try's evidence, or finishes it."""
    if earlier.candidate != candidate or earlier.refused or earlier.looks[0].slice != look.slice:
        return False
    if (
        not look.number and candidate not in look.origins
    ):  # Format 1 did not say, so its looks at one variant are one try.
        return (look.reevaluated == candidate) == (earlier.looks[0].reevaluated == candidate)
    origins = set(look.origins.get(candidate, (look.run,)))
    if earlier.abandoned or look.reevaluated == candidate:
        return bool(origins & earlier.origins)
    return origins <= earlier.origins


def _settled_k(look: Look, candidate: str, last: Try | None) -> int | None:
    """The `k` of a variant that needs no further part of alpha."""
    if look.reevaluated == candidate:
        return 1
    if last and any(result.verdict == "GO" and passed.terms == look.terms for passed, result in last.results):
        return last.k
    return None


def looks_of(manifest: Manifest) -> Iterator[Look]:
    """The earlier looks. Those of format 1 do not say whom they re-evaluated, so their dates do."""
    accepted = manifest.accepted
    for look in manifest.looks:
        if accepted and not look.number and look.at > accepted.at and look.slice == "working":
            unchanged = look.variants.get(accepted.candidate) == manifest.accepted_variant
            yield replace(look, reevaluated=accepted.candidate if unchanged else None, acceptance=accepted.hash)
        else:
            yield look


def other_variants(manifest: Manifest) -> int:
    """Model and prompt pairs tried on this slice before, and not in this run. Sandbox runs count apart."""
    same = [look for look in manifest.looks if (look.slice, look.sandbox) == (manifest.slice, manifest.sandbox)]
    return len({variant for look in same for variant in look.variants.values()} - set(manifest.variants.values()))


def first_look(manifest: Manifest) -> bool | None:
    """Whether the hold-out was unseen until this run. A sandbox run shows its rows, so it counts."""
    if manifest.slice != "holdout":
        return None
    return not any(look.slice == "holdout" for look in manifest.looks)


def holdout_waits(manifest: Manifest) -> bool:
    """Whether, with no candidate accepted, one of this run's variants has yet to be tried on the hold-out."""
    looks = [look for look in manifest.looks if look.slice == "holdout" and look.sandbox == manifest.sandbox]
    untried = set(manifest.variants.values()) - {variant for look in looks for variant in look.variants.values()}
    return manifest.slice == "working" and manifest.holdout_rows > 0 and bool(untried) and not manifest.accepted


def signed_after_results(manifest: Manifest) -> bool:
    """Whether scores existed when the signature in force was given. Sandbox scores say nothing of real ones."""
    if not manifest.signatures:
        return False
    *superseded, signed = manifest.signatures
    before = {signature.hash for signature in superseded}
    looks = [look for look in manifest.looks if manifest.sandbox or not look.sandbox]
    return any(look.signature in before or (look.signature != signed.hash and look.at < signed.at) for look in looks)
