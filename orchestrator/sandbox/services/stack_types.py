"""The two resource types of `setup`'s stack that moto's CloudFormation lacks or stumbles on."""

from types import SimpleNamespace
from typing import Any

from orchestrator.sandbox.http.wire import Json


class _BucketPolicy:
    """Accepted and not applied: moto ignores conditions, so a rule against plain HTTP would deny everything."""

    @staticmethod
    def create_from_cloudformation_json(name: str, *_: object, **__: object) -> SimpleNamespace:
        return SimpleNamespace(physical_resource_id=name, is_created=lambda: True)

    @classmethod
    def update_from_cloudformation_json(cls, *, new_resource_name: str, **_: object) -> SimpleNamespace:
        return cls.create_from_cloudformation_json(new_resource_name)

    @staticmethod
    def delete_from_cloudformation_json(*_: object) -> None:
        """There is nothing to undo."""


def extend(types: dict[str, Any], key: Any) -> None:
    """Add them to moto's `types`. `key` is its class for a KMS key, which wants tags in KMS's own spelling."""

    def create_key(name: str, resource: Json, *place: str, **more: object) -> Any:
        properties = resource["Properties"]
        tags = [{"TagKey": tag["Key"], "TagValue": tag["Value"]} for tag in properties.get("Tags", ())]
        return key.create_from_cloudformation_json(name, {"Properties": properties | {"Tags": tags}}, *place, **more)

    types["AWS::S3::BucketPolicy"] = _BucketPolicy
    types["AWS::KMS::Key"] = type("Key", (key,), {"create_from_cloudformation_json": staticmethod(create_key)})
