"""Executes a pipeline's definition as SageMaker's documentation describes, since moto runs nothing."""

import json
import os
import subprocess
import sysconfig
import venv
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

PRODUCT = ("orchestrator", "bedrock_eval", "__editable__")


@dataclass
class Execution:
    """`failed_step` is None if it succeeded. `log` is all that the processing job printed."""

    failed_step: str | None
    message: str
    log: str


def make_image(folder):
    """The variables of a bare Python with pip and without the product.

    It borrows the product's dependencies from the environment of the tests, so that no index is needed.
    """
    venv.create(folder / "python", with_pip=find_spec("pip") is None, symlinks=os.name != "nt")
    (borrowed := folder / "borrowed").mkdir()
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not entry.name.startswith(PRODUCT):
            (borrowed / entry.name).symlink_to(entry)
    return {
        "PATH": str(folder / "python" / "bin"),
        "PYTHONPATH": str(borrowed),
        "PIP_NO_DEPS": "1",
        "PIP_NO_COMPILE": "0",  # pip reads this as the value of `compile`.
        "PIP_NO_INDEX": "1",
    }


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
