"""A wheel of the very code that is running, whether it came from a wheel, a git URL or an editable checkout.

The product is in no registry and is pure Python, so its wheel is its installed files with their metadata.
"""

import base64
import csv
import hashlib
import io
import zipfile
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import metadata, resources
from importlib.resources.abc import Traversable

from orchestrator.common.errors import InputError
from orchestrator.common.version import VERSION

DISTRIBUTION = "bedrock_eval_orchestrator"
WHEEL_NAME = f"{DISTRIBUTION}-{VERSION}-py3-none-any.whl"

_MAPPED = ("datasets", "judge_configs", "templates")
"""The starter's folders. In a checkout they lie beside the package, and may hold a user's own history."""


@cache
def build_wheel() -> bytes:
    """The same code gives the same bytes. The starter is left out, as a scheduled run has no use for it."""
    try:
        installed = metadata.distribution(DISTRIBUTION)
    except metadata.PackageNotFoundError:
        installed = None
    if installed is None or installed.version != VERSION:
        raise InputError(f"bedrock-eval {VERSION} is not installed, so it cannot be packed. Install it with pip.")
    info = f"{DISTRIBUTION}-{VERSION}.dist-info"
    contents = dict(_files(resources.files("orchestrator"), "orchestrator"))
    contents[f"{info}/METADATA"] = (installed.read_text("METADATA") or installed.read_text("PKG-INFO") or "").encode()
    contents[f"{info}/WHEEL"] = (
        b"Wheel-Version: 1.0\nGenerator: bedrock-eval\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    )
    record = io.StringIO()
    lines = [(name, f"sha256={_checksum(content)}", len(content)) for name, content in contents.items()]
    csv.writer(record).writerows([*lines, (f"{info}/RECORD", "", "")])
    return zipped(contents | {f"{info}/RECORD": record.getvalue().encode()})


def zipped(contents: Mapping[str, bytes]) -> bytes:
    """Without dates, so that equal contents give equal archives."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in contents.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _files(folder: Traversable, path: str) -> Iterator[tuple[str, bytes]]:
    for item in sorted(folder.iterdir(), key=lambda item: item.name):
        if item.name.startswith(".") or item.name in ("__pycache__", *_MAPPED):
            continue
        if item.is_dir():
            yield from _files(item, f"{path}/{item.name}")
        else:
            yield f"{path}/{item.name}", item.read_bytes()


def _checksum(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
