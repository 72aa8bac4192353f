"""Where Bedrock offered its common models and evaluation jobs on one day, from the User Guide's tables.

The tables are incomplete, so where they are silent a Region is taken not to have a model.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

AS_OF = date(2027, 1, 5)

_US = ("us-east-1", "us-east-2", "us-west-1", "us-west-2")
_CANADA = ("ca-central-1", "ca-west-1")
_EU = ("eu-central-1", "eu-north-1", "eu-south-1", "eu-south-2", "eu-west-1", "eu-west-3")
_EUROPE = (*_EU, "eu-central-2", "eu-west-2")
_APAC = ("ap-northeast-1", "ap-northeast-2", "ap-south-1", "ap-southeast-1", "ap-southeast-2")
_AUSTRALIA = ("ap-southeast-2", "ap-southeast-4", "ap-southeast-6")
_JAPAN = ("ap-northeast-1", "ap-northeast-3")
_GOV = ("us-gov-east-1", "us-gov-west-1")
_REST = (
    *("af-south-1", "ap-east-2", "ap-south-2", "ap-southeast-3", "ap-southeast-5", "ap-southeast-7"),
    *("il-central-1", "me-central-1", "me-south-1", "mx-central-1", "sa-east-1"),
)

COMMERCIAL_REGIONS = tuple(sorted({*_US, *_CANADA, *_EUROPE, *_APAC, *_AUSTRALIA, *_JAPAN, *_REST}))
JOB_REGIONS = (
    *("us-east-1", "us-east-2", "us-west-2", *_GOV, "ca-central-1", "sa-east-1"),
    *("ap-northeast-1", "ap-south-1", "ap-southeast-2"),
    *("eu-central-1", "eu-central-2", "eu-west-1", "eu-west-2", "eu-west-3"),
)


@dataclass(frozen=True, kw_only=True)
class Offering:
    """Where a model is offered, and its lifecycle.

    `routes` holds the Regions that may call it: by profile prefix, and under "" by its bare id.

    A `superseded` model is Legacy from a day that the tables do not give.
    """

    routes: Mapping[str, tuple[str, ...]]
    judge: bool = True
    superseded: bool = False
    legacy: date | None = None
    end_of_life: date | None = None


_NOVA_HOMES = ("us-east-1", "us-gov-west-1", "ap-southeast-2", "eu-west-2")
_NOVA = {"us": _US, "eu": _EU, "apac": _APAC}
_CLAUDE = {"us": (*_US, *_CANADA), "eu": _EUROPE, "au": _AUSTRALIA, "jp": _JAPAN, "global": COMMERCIAL_REGIONS}

OFFERINGS = frozendict(
    {
        "amazon.nova-micro-v1:0": Offering(routes={"": _NOVA_HOMES, **_NOVA}),
        "amazon.nova-lite-v1:0": Offering(
            routes={"": (*_NOVA_HOMES, "ap-southeast-3"), **_NOVA, "ca": _CANADA}, judge=False
        ),
        "amazon.nova-pro-v1:0": Offering(routes={"": (*_NOVA_HOMES, "ap-southeast-3"), **_NOVA}),
        "amazon.nova-2-lite-v1:0": Offering(
            routes={"us": _US, "eu": _EU, "jp": ("ap-northeast-1",), "global": (*_US, *_EU, *_APAC)}
        ),
        "amazon.nova-premier-v1:0": Offering(routes={"us": _US}, superseded=True),
        "anthropic.claude-haiku-4-5-20251001-v1:0": Offering(routes=_CLAUDE),
        "anthropic.claude-sonnet-4-20250514-v1:0": Offering(routes=_NOVA, superseded=True),
        "anthropic.claude-sonnet-4-5-20250929-v1:0": Offering(
            routes={**_CLAUDE, "us-gov": _GOV}, legacy=date(2026, 10, 8), end_of_life=date(2027, 4, 8)
        ),
        "anthropic.claude-sonnet-4-6": Offering(routes=_CLAUDE),
        "anthropic.claude-opus-4-5-20251101-v1:0": Offering(
            routes={"us": _US, "eu": _EUROPE, "global": COMMERCIAL_REGIONS}, superseded=True
        ),
        "meta.llama3-1-8b-instruct-v1:0": Offering(
            routes={"": ("us-west-2",), "us": _US}, judge=False, superseded=True
        ),
        "mistral.mistral-large-2402-v1:0": Offering(
            routes={"": ("us-east-1", "us-west-2", "ap-south-1", "ap-southeast-2", "eu-west-1", "eu-west-2")}
        ),
    }
)
