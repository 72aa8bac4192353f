"""Public histories from other fields, with a change of configuration and templates only."""

import pytest

from orchestrator import Evaluation
from tests.project import BOTH, JUDGED, PROGRAMMATIC

PARTS = {"id": "id", "text": "text", "truth": "parts", "category": "stratum"}
EXCAVATORS = {"columns": PARTS, "list_separator": ";", "blank_truth": "unlabelled"}
CLEANED = {
    "columns": {"text": "OriginalShorttext", "truth": "Part", "category": "Asset"},
    "list_separator": "_",
    "blank_truth": "unlabelled",
    "missing_values": ["NA"],
}
SUPPORT = {"columns": {**PARTS, "truth": "label", "baseline": "baseline_guess"}}


def sign_with_rare_categories_pooled(project):
    counts = project.cli("sample", "--json").json["categories"]
    rare = [name for name, category in counts.items() if category["rows"] < 10]
    project.sign(**({"sample__pool": {"rare": rare}} if rare else {}))


@pytest.mark.parametrize(
    ("name", "history", "size"),
    [
        ("excavators_flat.csv", EXCAVATORS, 320),
        ("excavators_flat.csv", EXCAVATORS, 2500),
        ("excavators_cleaned.csv", CLEANED, 320),
        ("maintie_flat.csv", {"columns": PARTS, "list_separator": ";", "blank_truth": "empty_list"}, 320),
        ("hint3_support_flat.csv", SUPPORT, 320),
    ],
)
def test_a_real_history_reaches_a_verdict_in_the_sandbox(shared, project, name, history, size):
    project.configure(aws=None, history={"path": str(shared / "data" / name), **history}, sample={"size": size})
    project.configure(jobs=PROGRAMMATIC | JUDGED, **({"harness": None} if size > 1000 else {"candidates": BOTH}))
    sign_with_rare_categories_pooled(project)
    ran = project.run("--sandbox")

    assert ran.json["verdict"] in ("GO", "NO-GO")
    assert ran.code == (0 if ran.json["verdict"] == "GO" else 3)
    assert ran.json["sandbox"] is True
    assert ran.check("match")["rows"] == size
    assert ran.check("match")["unscored"] == 0
    findings = Evaluation().findings()
    assert findings.constant.match < ran.check("match")["estimate"] < 1


def test_the_published_baseline_is_reproduced_on_the_whole_support_history(shared, project):
    history = {"path": str(shared / "data/hint3_support_flat.csv"), **SUPPORT}
    project.configure(history=history, sample={"size": 697}, harness=None, jobs=PROGRAMMATIC)
    findings = Evaluation(sandbox=True).run(explore=True).findings

    matches = {
        s.category: (s.hits, s.rows) for s in findings.summaries if (s.source, s.metric) == ("baseline", "match")
    }
    assert matches == {None: (503, 697), "curekart": (170, 208), "powerplay11": (182, 289), "sofmattress": (151, 200)}
