"""What earlier uses of the same rows do to a verdict."""

from orchestrator.records.manifest import Manifest


def other_variants(manifest: Manifest) -> int:
    """Model and prompt pairs tried on this slice before, and not in this run. Sandbox runs count apart."""
    same = [look for look in manifest.looks if (look.slice, look.sandbox) == (manifest.slice, manifest.sandbox)]
    return len({variant for look in same for variant in look.variants.values()} - set(manifest.variants.values()))


def first_look(manifest: Manifest) -> bool | None:
    """Whether the hold-out was unseen until this run. A sandbox run shows its rows, so it counts."""
    if manifest.slice != "holdout":
        return None
    return not any(look.slice == "holdout" for look in manifest.looks)


def provisional(manifest: Manifest) -> bool:
    """Whether a hold-out still waits to give the deciding verdict."""
    used = any(look.slice == "holdout" and look.sandbox == manifest.sandbox for look in manifest.looks)
    return manifest.slice == "working" and manifest.holdout_rows > 0 and not used and not manifest.accepted


def contenders(manifest: Manifest, candidate: str) -> int:
    """The `k` of the confidence rule: how many tries this candidate's GO was picked from."""
    chosen = manifest.accepted
    # Evidence from before the acceptance is what it was picked on.
    pieces = [piece for piece in manifest.pieces if piece.candidate == candidate]
    accepted = chosen is not None and chosen.candidate == candidate and all(p.at > chosen.at for p in pieces)
    earlier = other_variants(manifest) if manifest.slice == "holdout" else 0
    return (1 if accepted else len(manifest.variants)) + earlier


def signed_after_results(manifest: Manifest) -> bool:
    """Whether scores existed when the signature in force was given. Sandbox scores say nothing of real ones."""
    if not manifest.signatures:
        return False
    signed = manifest.signatures[-1].at
    return any(look.at < signed and (manifest.sandbox or not look.sandbox) for look in manifest.looks)
