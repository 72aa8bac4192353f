"""The program that turns a blueprint on standard input into a pipeline definition, with the SageMaker SDK."""

import json
import os
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import msgspec
lazy from sagemaker.core import image_uris, shapes
lazy from sagemaker.core.processing import Processor
lazy from sagemaker.core.workflow.conditions import ConditionEquals
lazy from sagemaker.core.workflow.execution_variables import ExecutionVariables
lazy from sagemaker.core.workflow.functions import Join, JsonGet
lazy from sagemaker.core.workflow.pipeline_context import PipelineSession
lazy from sagemaker.core.workflow.properties import PropertyFile
lazy from sagemaker.mlops.workflow.condition_step import ConditionStep
lazy from sagemaker.mlops.workflow.fail_step import FailStep
lazy from sagemaker.mlops.workflow.pipeline import Pipeline
lazy from sagemaker.mlops.workflow.steps import ProcessingStep

from orchestrator.schedule.blueprint import CODE, OUTCOME, OUTPUT, PUBLISHED, Blueprint

STOCK_IMAGE = {"framework": "sklearn", "version": "1.4-2-py312", "image_scope": "training"}
"""AWS's scikit-learn image with Python 3.12. Only its Python, pip and boto3 are used."""

_NO_TELEMETRY = {"SchemaVersion": "1.0", "SageMaker": {"PythonSDK": {"Modules": {"TelemetryOptOut": True}}}}


def main() -> None:
    blueprint = msgspec.json.decode(sys.stdin.buffer.read(), type=Blueprint)
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        _seal(Path(folder), blueprint.region)
        text = _definition(blueprint)
    print(json.dumps(json.loads(text), indent=2))


def _seal(folder: Path, region: str) -> None:
    """No telemetry, none of the user's credentials or SDK defaults, and no connection of any kind."""

    def refuse_connections(event: str, _: object) -> None:
        if event in ("socket.connect", "socket.getaddrinfo"):
            raise RuntimeError("it tried to use the network, which building a definition does not need.")

    (settings := folder / "sagemaker.yaml").write_text(json.dumps(_NO_TELEMETRY))
    for name in [name for name in os.environ if name.startswith(("AWS_", "SAGEMAKER_"))]:
        del os.environ[name]
    os.environ.update(
        SAGEMAKER_USER_CONFIG_OVERRIDE=str(settings),
        SAGEMAKER_ADMIN_CONFIG_OVERRIDE=str(settings),
        MLFLOW_DISABLE_TELEMETRY="true",
        AWS_ACCESS_KEY_ID="unused",
        AWS_SECRET_ACCESS_KEY="unused",
        AWS_DEFAULT_REGION=region,
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        AWS_EC2_METADATA_DISABLED="true",
    )
    sys.addaudithook(refuse_connections)


def _definition(blueprint: Blueprint) -> str:
    session = PipelineSession()
    processor = Processor(
        role=blueprint.role_arn,
        image_uri=blueprint.image or _stock_image(blueprint.region),
        instance_count=1,
        instance_type=blueprint.instance_type,
        entrypoint=list(blueprint.command),
        output_kms_key=blueprint.kms_key,
        max_runtime_in_seconds=blueprint.seconds,
        env=blueprint.environment,
        tags=[{"Key": key, "Value": value} for key, value in blueprint.tags.items()],
        sagemaker_session=session,
    )
    inputs = [
        shapes.ProcessingInput(
            input_name=name,
            s3_input=shapes.ProcessingS3Input(
                s3_uri=uri, local_path=path, s3_data_type="S3Prefix", s3_input_mode="File"
            ),
        )
        for name, uri, path in (("code", blueprint.code_uri, CODE), ("published", blueprint.published_uri, PUBLISHED))
    ]
    destination = Join(on="", values=[blueprint.output_uri, ExecutionVariables.PIPELINE_EXECUTION_ID])
    output = shapes.ProcessingOutput(
        output_name="outcome",
        s3_output=shapes.ProcessingS3Output(s3_uri=destination, local_path=OUTPUT, s3_upload_mode="EndOfJob"),
    )
    outcome = PropertyFile(name="Outcome", output_name="outcome", path=OUTCOME)
    evaluate = ProcessingStep(
        name="Evaluate", step_args=processor.run(inputs=inputs, outputs=[output]), property_files=[outcome]
    )
    verdict, message = (JsonGet(evaluate.name, outcome, key) for key in ("verdict", "message"))
    decide = ConditionStep(
        name="IsGo",
        conditions=[ConditionEquals(left=verdict, right="GO")],
        if_steps=[],
        else_steps=[FailStep(name="NotGo", error_message=Join(on="", values=[message]))],
    )
    pipeline = Pipeline(
        name=blueprint.name, steps=[evaluate, decide], pipeline_experiment_config=None, sagemaker_session=session
    )
    return str(pipeline.definition())


def _stock_image(region: str) -> str:
    try:
        return str(image_uris.retrieve(region=region, **STOCK_IMAGE))
    except ValueError:
        sys.exit(f"it knows no stock image in {region}. Name one with python3, pip and boto3 in schedule.image.")


if __name__ == "__main__":
    main()
