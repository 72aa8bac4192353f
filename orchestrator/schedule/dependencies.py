"""The libraries that this installation runs with, so that a scheduled run cannot take their drift for a model's."""

from collections.abc import Iterable, Sequence
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from orchestrator.common.errors import InputError
from orchestrator.schedule.wheel import DISTRIBUTION

_STEP_PLATFORM = frozendict(os_name="posix", sys_platform="linux", platform_system="Linux", platform_machine="x86_64")


def pinned_dependencies(packages: Sequence[str] = ()) -> bytes:
    """A requirements file: all that the step needs, at the versions installed here."""
    return "".join(f"{name}=={metadata.version(name)}\n" for name in sorted(needed_distributions(packages))).encode()


def needed_distributions(packages: Sequence[str]) -> set[str]:
    """All that the product and the user's `packages` need on the step's platform."""
    ours, theirs = _with_their_needs([DISTRIBUTION]), _with_their_needs(packages)
    for name in sorted(theirs - ours):
        # An index may well have a stranger's package of the same name.
        if metadata.distribution(name).origin:
            raise InputError(
                f"{name} was installed from a folder, a file or a repository, and a schedule installs from an index. "
                "Install it from one, or put its code beside the file that imports it."
            )
    return (ours | theirs) - {canonicalize_name(DISTRIBUTION)}


def _with_their_needs(packages: Sequence[str]) -> set[str]:
    needed = _with_extras(map(Requirement, packages))
    waiting = list(needed)
    while waiting:
        found = _needs(*waiting.pop()) - needed
        needed |= found
        waiting += found
    return {name for name, _ in needed}


def _needs(name: str, extra: str) -> set[tuple[str, str]]:
    """What a distribution needs directly, with one of its extras or with none. Each comes with an extra, or none."""
    try:
        requirements = map(Requirement, metadata.requires(name) or ())
    except metadata.PackageNotFoundError:
        raise InputError(
            f"{name} is not installed, so a schedule cannot be given its version. Install it with pip."
        ) from None
    platform = {**_STEP_PLATFORM, "extra": extra}
    return _with_extras(each for each in requirements if each.marker is None or each.marker.evaluate(platform))


def _with_extras(requirements: Iterable[Requirement]) -> set[tuple[str, str]]:
    return {(canonicalize_name(each.name), extra) for each in requirements for extra in ("", *each.extras)}
