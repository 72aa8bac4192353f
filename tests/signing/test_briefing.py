"""What a signer is told."""

from orchestrator import Evaluation
from tests.project import criterion


def test_sign_warns_of_a_criterion_that_cannot_fail(project):
    signed = project.sign(criterion=criterion({"metric": "valid", "at_least": 0.9}))
    assert "Cannot fail: No check compares an answer with the truth" in signed.out


def test_the_api_gives_the_error_rates_and_concerns_without_signing(project):
    briefing = Evaluation().briefing()

    assert briefing.working_rows == 20
    assert 0.2 < briefing.error_rates.false_go < 0.7
    assert "cannot_fail" in {concern.kind for concern in briefing.concerns}
    assert not briefing.signature_path.exists()
