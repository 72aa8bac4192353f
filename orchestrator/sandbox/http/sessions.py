"""boto3 sessions and environments that can reach the sandbox and nothing else."""

import functools
import os
from pathlib import Path
from typing import Any

import boto3
import botocore.session
from botocore.config import Config
from botocore.configprovider import BOTOCORE_DEFAUT_SESSION_VARIABLES
from botocore.loaders import Loader

_CREDENTIAL = "sandbox"
_ENDPOINT_SUFFIXES = (
    "BEDROCK BEDROCK_RUNTIME CLOUDFORMATION CLOUDWATCH CLOUDWATCH_LOGS COST_EXPLORER IAM S3 "
    "SAGEMAKER SCHEDULER SERVICE_QUOTAS SNS STS"
)


@functools.cache
def loader() -> Loader:
    """One loader for the process, so that each service model is parsed once."""
    return Loader()


class _SealedSession(botocore.session.Session):
    """Reads no AWS_* variable and no configuration file, and sends every client to one URL."""

    def __init__(self, url: str) -> None:
        settings: dict[str, Any] = {
            name: (None, None, default, convert)
            for name, (_, _, default, convert) in BOTOCORE_DEFAUT_SESSION_VARIABLES.items()
        }
        settings["config_file"] = settings["credentials_file"] = (None, None, os.devnull, None)
        super().__init__(settings)
        self.register_component("data_loader", loader())
        self.set_credentials(_CREDENTIAL, _CREDENTIAL)
        self._url = url

    def create_client(self, service_name: str, *args: Any, **options: Any) -> Any:
        # Naming the signature keeps a Bedrock API key in the environment from being sent.
        sealed = Config(proxies={}, signature_version="s3v4" if service_name == "s3" else "v4")
        options["config"] = (options.get("config") or Config()).merge(sealed)
        options["endpoint_url"] = self._url
        return super().create_client(service_name, *args, **options)


def sealed_session(url: str, region: str | None = None) -> boto3.Session:
    """A session whose clients go to `url` with dummy credentials."""
    return boto3.Session(botocore_session=_SealedSession(url), region_name=region)


def sealed_environment(url: str, region: str, folder: Path) -> dict[str, str]:
    """Variables that, laid over the user's own, send a subprocess's boto3 to `url`."""
    # An inherited AWS_PROFILE can only be overridden, and the profile named must then exist.
    config = folder.resolve() / "aws-config"
    if not config.exists():
        config.write_text("[default]\n")
    return {
        "AWS_ENDPOINT_URL": url,
        **{f"AWS_ENDPOINT_URL_{suffix}": url for suffix in _ENDPOINT_SUFFIXES.split()},
        "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false",
        "AWS_USE_FIPS_ENDPOINT": "false",
        "AWS_USE_DUALSTACK_ENDPOINT": "false",
        "AWS_ACCESS_KEY_ID": _CREDENTIAL,
        "AWS_SECRET_ACCESS_KEY": _CREDENTIAL,
        "AWS_SESSION_TOKEN": _CREDENTIAL,
        "AWS_SECURITY_TOKEN": _CREDENTIAL,
        "AWS_REGION": region,
        "AWS_DEFAULT_REGION": region,
        "AWS_PROFILE": "default",
        "AWS_DEFAULT_PROFILE": "default",
        "AWS_CONFIG_FILE": str(config),
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
