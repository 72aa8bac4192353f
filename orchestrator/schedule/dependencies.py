"""The libraries that this installation runs with, so that a scheduled run cannot take their drift for a model's."""

from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from orchestrator.common.errors import InputError
from orchestrator.schedule.wheel import DISTRIBUTION

_STEP_PLATFORM = frozendict(os_name="posix", sys_platform="linux", platform_system="Linux", platform_machine="x86_64")


def pinned_dependencies() -> bytes:
    """A requirements file: all that the product needs on the step's platform, at the versions installed here."""
    needed = {(DISTRIBUTION, "")}
    waiting = list(needed)
    while waiting:
        found = _needs(*waiting.pop()) - needed
        needed |= found
        waiting += found
    names = sorted({name for name, _ in needed} - {DISTRIBUTION})
    return "".join(f"{name}=={metadata.version(name)}\n" for name in names).encode()


def _needs(name: str, extra: str) -> set[tuple[str, str]]:
    """What a distribution needs directly, with one of its extras or with none. Each comes with an extra, or none."""
    try:
        requirements = map(Requirement, metadata.requires(name) or ())
    except metadata.PackageNotFoundError:
        raise InputError(
            f"{name} is not installed, so a schedule cannot be given its version. Install it with pip."
        ) from None
    return {
        (canonicalize_name(requirement.name), wanted)
        for requirement in requirements
        if requirement.marker is None or requirement.marker.evaluate({**_STEP_PLATFORM, "extra": extra})
        for wanted in ("", *requirement.extras)
    }
