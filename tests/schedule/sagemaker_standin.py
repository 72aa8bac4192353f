"""Executes a pipeline's definition as SageMaker's documentation describes, since moto runs nothing."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from uv import find_uv_bin

STOCK_PYTHONS = ">=3.9,<3.14"


@dataclass
class Execution:
    """`failed_step` is None if it succeeded. `log` is all that the processing job printed."""

    failed_step: str | None
    message: str
    log: str


def make_image(folder):
    """The variables of an older Python with pip and boto3, or None if this machine has no older Python.

    Packages come from this machine's index. In place of a download, uv finds the Python of the tests.
    """
    variables = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(("PIP_", "UV_", "SSL_", "HOME")) or name.upper().endswith("_PROXY")
    } | {"UV_PYTHON_DOWNLOADS": "never"}

    def uv(*arguments, check=True):
        return subprocess.run([find_uv_bin(), *arguments], env=os.environ | variables, cwd=folder, check=check)

    if uv("python", "find", "--quiet", STOCK_PYTHONS, check=False).returncode:
        return None
    uv("venv", "--quiet", "--python", STOCK_PYTHONS, "stock")
    uv("pip", "install", "--quiet", "--python", "stock/bin/python", "pip", "boto3")
    (download := folder / "download").mkdir()
    (download / f"python3.{sys.version_info.minor}").symlink_to(Path(sys.executable).resolve())
    return variables | {"PATH": f"{folder / 'stock' / 'bin'}{os.pathsep}{download}"}


def execute(definition, s3, disk, variables):
    """The container's /opt/ml lies under `disk`. Nothing else about the entry point is altered."""
    processing, condition = definition["Steps"]
    job = processing["Arguments"]

    def mounted(text):
        return f"{disk}{text}" if text.startswith("/opt/ml/") else text

    for channel in (each["S3Input"] for each in job["ProcessingInputs"]):
        bucket, _, prefix = channel["S3Uri"].removeprefix("s3://").partition("/")
        for item in s3.list_objects_v2(Bucket=bucket, Prefix=prefix)["Contents"]:
            path = Path(mounted(channel["LocalPath"]), item["Key"].removeprefix(prefix))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(s3.get_object(Bucket=bucket, Key=item["Key"])["Body"].read())
    outputs = {o["OutputName"]: mounted(o["S3Output"]["LocalPath"]) for o in job["ProcessingOutputConfig"]["Outputs"]}
    done = subprocess.run(
        [mounted(word) for word in job["AppSpecification"]["ContainerEntrypoint"]],
        env={**variables, **job["Environment"]},
        cwd=disk,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )
    if done.returncode:
        return Execution(processing["Name"], Path(mounted("/opt/ml/output/message")).read_text("utf-8"), done.stdout)
    properties = {
        f"Steps.{processing['Name']}.PropertyFiles.{file['PropertyFileName']}": json.loads(
            Path(outputs[file["OutputName"]], file["FilePath"]).read_bytes()
        )
        for file in processing["PropertyFiles"]
    }

    def value(expression):
        match expression:
            case {"Std:JsonGet": {"PropertyFile": {"Get": file}, "Path": key}}:
                return properties[file][key]
            case {"Std:Join": {"On": separator, "Values": parts}}:
                return separator.join(map(value, parts))
        assert isinstance(expression, str)
        return expression

    (test,) = condition["Arguments"]["Conditions"]
    assert test["Type"] == "Equals"
    branch = "IfSteps" if value(test["LeftValue"]) == value(test["RightValue"]) else "ElseSteps"
    for step in condition["Arguments"][branch]:
        assert step["Type"] == "Fail"
        return Execution(step["Name"], value(step["Arguments"]["ErrorMessage"]), done.stdout)
    return Execution(None, "", done.stdout)
