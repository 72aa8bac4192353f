"""A Region's usable models, against the sandbox's dated catalogue."""

import pytest

from orchestrator.aws.bedrock.evaluation_jobs import region_has_jobs
from orchestrator.aws.bedrock.models import JUDGES, Models
from orchestrator.aws.connection import Aws
from orchestrator.aws.failures import AwsError
from orchestrator.sandbox.bedrock.offerings import JOB_REGIONS, OFFERINGS
from tests.account.helpers import PAGING, denied
from tests.project import JUDGE, REGION, script

SONNET = "anthropic.claude-sonnet-4-6"


def ids(region, model):
    return [each.id for each in Models(Aws(None, region)).usable() if each.model == model]


@pytest.mark.parametrize(
    ("region", "expected"),
    [
        ("ap-southeast-2", [JUDGE, f"apac.{JUDGE}"]),
        ("eu-west-1", [f"eu.{JUDGE}"]),
        ("eu-west-2", [JUDGE]),
        ("ap-southeast-3", [JUDGE]),
        ("ca-central-1", []),
        ("sa-east-1", []),
    ],
)
def test_nova_pro_is_listed_as_its_model_card_has_it(aws, region, expected):
    assert ids(region, JUDGE) == expected


def test_a_global_profile_comes_last_however_the_listing_is_paged(aws):
    aws.script = script(**PAGING)
    assert ids(REGION, SONNET) == [f"au.{SONNET}", f"global.{SONNET}"]


def test_a_model_is_left_out_from_the_day_that_it_turns_legacy(aws):
    older = "anthropic.claude-sonnet-4-5-20250929-v1:0"
    aws.script = script(today="2026-10-07")
    assert ids(REGION, older)
    aws.script = script(today="2026-10-08")
    assert not ids(REGION, older)


def test_a_region_without_jobs_is_told_from_a_caller_who_may_not_ask(aws):
    assert region_has_jobs(Aws(None, REGION))
    assert not region_has_jobs(Aws(None, "ap-southeast-4"))
    aws.script = script(faults=[denied("ListEvaluationJobs")])
    with pytest.raises(AwsError):
        region_has_jobs(Aws(None, REGION))


def test_each_commercial_region_with_jobs_offers_a_judge_that_we_know_of():
    judges = [OFFERINGS[model] for model in JUDGES]
    assert all(offering.judge for offering in judges)
    served = {region for offering in judges for regions in offering.routes.values() for region in regions}
    assert set(JOB_REGIONS) - served == {"us-gov-east-1"}
