"""The models that `init` names, against the sandbox's dated catalogue."""

import pytest

from orchestrator.api import Evaluation
from orchestrator.sandbox.bedrock.offerings import COMMERCIAL_REGIONS, JOB_REGIONS, OFFERINGS
from tests.project import script
from tests.scaffold.exports import LABELS, TEXTS, export, fitted, init


def require_offered(config):
    region = config.aws.region
    judges = [config.judge.model] if config.judge else []
    assert len(config.candidates) == 2
    assert bool(config.settings.jobs) == (region in JOB_REGIONS)
    assert bool(judges) == (region in JOB_REGIONS)
    for name in [*(candidate.settings.model for candidate in config.candidates), *judges]:
        prefix, model = ("", name) if name in OFFERINGS else name.split(".", 1)
        offering = OFFERINGS[model]
        assert region in offering.routes[prefix], name
        assert offering.legacy is None, name
        assert not offering.superseded, name
        assert offering.judge or name not in judges


def in_every_region(project, source):
    history = export(text=TEXTS, label=LABELS)
    for region in COMMERCIAL_REGIONS:
        assert source in init(project, history, "--region", region).out
        require_offered(Evaluation().workspace().config)


def test_without_credentials_each_region_gets_models_that_it_has(empty):
    in_every_region(empty, "no credentials")


def test_with_credentials_each_region_gets_models_that_it_lists(empty, aws):
    in_every_region(empty, "lists today")


def test_a_model_that_is_gone_or_legacy_is_passed_over(empty, aws):
    aws.script = script(unknown_models=["nova-lite"], legacy_models=["sonnet"])
    candidates = fitted(empty, export(text=TEXTS, label=LABELS)).candidates
    assert candidates["larger"].model == "amazon.nova-pro-v1:0"
    assert candidates["cheaper"].model == "au.anthropic.claude-haiku-4-5-20251001-v1:0"


@pytest.mark.parametrize("region", ["eu-west-2", "ap-southeast-3", "ca-central-1"])
def test_the_account_passes_its_checks_as_init_left_it(empty, aws, region):
    fitted(empty, export(text=TEXTS, label=LABELS), "--region", region)
    assert empty.cli("setup", "--yes").code == 0
    doctor = empty.cli("doctor")
    assert doctor.code == 0, doctor.out


def test_the_starter_names_models_that_its_region_has(empty):
    require_offered(Evaluation(Evaluation.init().config).workspace().config)
