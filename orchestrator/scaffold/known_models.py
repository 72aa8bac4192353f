"""How each Region reaches the models that `init` names, by Bedrock's User Guide. For when AWS cannot be asked."""

AS_OF = "January 2027"

SONNET = "anthropic.claude-sonnet-4-6"
HAIKU = "anthropic.claude-haiku-4-5-20251001-v1:0"
NOVA_LITE = "amazon.nova-lite-v1:0"
NOVA_PRO = "amazon.nova-pro-v1:0"

JOB_REGIONS = (
    *("ap-northeast-1", "ap-south-1", "ap-southeast-2", "ca-central-1", "sa-east-1"),
    *("eu-central-1", "eu-central-2", "eu-west-1", "eu-west-2", "eu-west-3"),
    *("us-east-1", "us-east-2", "us-west-2", "us-gov-east-1", "us-gov-west-1"),
)

# Each profile's prefix, with how the names start of the Regions that call it. The first that fits is the nearest.
_CLAUDE = {
    "au.": ("ap-southeast-2", "ap-southeast-4", "ap-southeast-6"),
    "jp.": ("ap-northeast-1", "ap-northeast-3"),
    "eu.": ("eu-",),
    "us.": ("us-east-", "us-west-", "ca-"),
    "global.": ("af-", "ap-", "il-", "me-", "mx-", "sa-"),
}
_NOVA = {
    "": ("ap-southeast-2", "ap-southeast-3", "eu-west-2", "us-east-1", "us-gov-west-1"),
    "apac.": ("ap-northeast-1", "ap-northeast-2", "ap-south-1", "ap-southeast-1"),
    "eu.": ("eu-central-1", "eu-north-1", "eu-south-", "eu-west-1", "eu-west-3"),
    "us.": ("us-east-", "us-west-"),
}
_ROUTES = {SONNET: _CLAUDE, HAIKU: _CLAUDE, NOVA_PRO: _NOVA, NOVA_LITE: {**_NOVA, "ca.": ("ca-",)}}


def ids_in(region: str) -> dict[str, str]:
    """By foundation model, the id by which `region` calls it."""
    ids: dict[str, str] = {}
    for model, routes in _ROUTES.items():
        for prefix, sources in routes.items():
            if region.startswith(sources):
                ids.setdefault(model, prefix + model)
    return ids
