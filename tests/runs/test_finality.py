"""Every route to exit code 0, taken through the command."""

import json
import shutil
import subprocess
from datetime import datetime, timedelta
from xml.etree import ElementTree

import pytest

from orchestrator import Evaluation
from orchestrator.sandbox import Job, Reply
from tests.project import BOTH, LARGER, PROGRAMMATIC, WRONG, criterion, history, script

BAR = criterion({"metric": "match", "at_least": 0.88})
ALL_WRONG = [Reply(text=WRONG)]

# With 20 of 20 right, the lower bound is (0.05 / k) ** (1/20): 0.861 for k = 1, 0.832 for 2 and 0.787 for 6.
CONFIDENT = criterion({"metric": "match", "at_least": 0.85}, rule="confidence")


@pytest.fixture
def held(project, aws):
    """Twenty working rows and twenty held out."""
    aws.script = script()
    project.rows(history(only=60))
    project.sign(sample__holdout=20, criterion=BAR)
    return project


@pytest.fixture
def plain(project, aws):
    """Twenty rows, and no hold-out."""
    aws.script = script()
    project.rows(history(only=20))
    project.sign(criterion=BAR)
    return project


def run_with(project, aws, replies, *flags):
    aws.script = script(*replies)
    ran = project.run(*flags)
    aws.script = script()
    return ran


def wrong_on(count):
    return [Reply(prompt=f"<only {n}>", text=WRONG) for n in range(count)]


def larger(ran):
    return ran.json["candidates"]["larger"]


def accept(project, *flags, run="latest"):
    return project.cli("accept", run, "--by", "Service manager", *flags)


def reports(project, *run):
    return [project.cli("report", *run, "--format", form).out for form in ("markdown", "html", "junit")]


def clock(monkeypatch, **ahead):
    class Moved(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(**ahead)

    monkeypatch.setattr("orchestrator.runs.opening.datetime", Moved)


def test_a_go_is_final_once_that_variant_has_passed_the_hold_out(held):
    first = held.run()
    assert first.code == 6
    assert first.json["verdict"] == "GO"
    assert first.json["final"] is False
    assert "run --holdout" in held.cli("report").out
    assert ElementTree.fromstring(held.cli("report", "--format", "junit").out).get("failures") == "1"

    assert held.run("--holdout").code == 0
    assert Evaluation().run().verdict.final
    assert ElementTree.fromstring(held.cli("report", "--format", "junit").out).get("failures") == "0"
    held.write("user.j2", "Edited: {{ text }}")
    assert held.run().code == 6


def test_a_pass_under_one_criterion_makes_nothing_final_under_another(held):
    held.run("--holdout")
    held.sign(criterion=criterion({"metric": "match", "at_least": 0.95}))

    assert held.run().code == 6
    assert held.run("--holdout", "--if-changed").code == 0


def test_a_variant_that_failed_the_hold_out_stays_no_go_and_every_report_says_so(held, aws, monkeypatch):
    before = held.run().json["run"]
    failed = run_with(held, aws, ALL_WRONG, "--holdout").json["run"]
    clock(monkeypatch, days=400)

    for flags in ([], ["--if-changed"], ["--holdout"]):
        again = held.run(*flags)
        assert again.code == 3
        assert larger(again)["upheld"]["run"] == failed
    for report in (*reports(held), *reports(held, before)):
        assert f"failed the hold-out in run {failed}" in report
    assert ElementTree.fromstring(reports(held)[-1]).get("failures") == "1"
    assert accept(held).code == 2
    assert accept(held, run=before).code == 2


def renamed(project):
    project.configure(candidates={"other": {"model": LARGER}})


def signed_again(project):
    project.sign(criterion=criterion({"metric": "match", "at_least": 0.87}))


def redrawn(project):
    project.configure(sample__seed=2)
    project.cli("sample", "--redraw")
    project.sign()


def under_another_name(project):
    project.sign(name="other", sample__seed=2)


def without_the_hold_out(project):
    project.configure(sample__holdout=0)
    redrawn(project)


def without_the_runs(project):
    shutil.rmtree(project.root / "runs")


def without_the_looks(project):
    shutil.rmtree(project.root / "signatures/trial/looks")


ESCAPES = [renamed, signed_again, redrawn, under_another_name, without_the_runs, without_the_looks]


@pytest.mark.parametrize("escape", [*ESCAPES, without_the_hold_out])
def test_nothing_but_a_real_change_gets_round_a_failed_hold_out(held, aws, escape):
    run_with(held, aws, ALL_WRONG, "--holdout")
    escape(held)

    assert held.run().code == 3


@pytest.mark.parametrize("escape", [lambda _: None, redrawn])
def test_repeating_cannot_undo_a_fresh_no_go(plain, aws, escape):
    failed = run_with(plain, aws, wrong_on(3)).json["run"]
    escape(plain)

    assert plain.run().code == 3
    assert f"NO-GO in run {failed}" in plain.cli("report", "--format", "markdown").out


def test_a_no_go_on_the_working_rows_lapses_with_its_evidence_however_often_it_was_upheld(plain, aws, monkeypatch):
    run_with(plain, aws, wrong_on(3))
    clock(monkeypatch, days=29)
    assert plain.run().code == 3
    clock(monkeypatch, days=31)

    assert plain.run().code == 0


def test_a_no_go_does_not_outlast_the_bar_that_it_missed(plain, aws):
    run_with(plain, aws, wrong_on(3))
    plain.sign(criterion=criterion({"metric": "match", "at_least": 0.8}))

    assert plain.run().code == 0


def test_a_no_go_for_cost_goes_when_the_price_does(plain):
    costly = criterion({"metric": "cost_per_call", "at_most": 0.001})
    plain.sign(criterion=costly, candidates__larger__usd_per_million={"input": 900, "output": 900})
    assert plain.run().code == 3
    plain.configure(candidates__larger__usd_per_million={"input": 1, "output": 1})

    assert plain.run().code == 0


@pytest.mark.parametrize(("wrong_before", "code"), [(3, 6), (10, 0)])
def test_after_a_no_go_an_edited_prompt_must_gain_more_than_luck_could(plain, aws, wrong_before, code):
    run_with(plain, aws, wrong_on(wrong_before))
    plain.write("user.j2", "Callout:  {{ text }}")

    assert [plain.run(*flags).code for flags in ([], ["--if-changed"], [])] == [code] * 3


def test_exploring_until_the_scores_look_good_gives_no_final_go(plain, aws):
    run_with(plain, aws, wrong_on(3), "--explore")
    plain.run("--explore")

    assert larger(plain.run("--if-changed"))["not_final"] == "could_be_luck"


def test_each_repeat_shares_alpha_and_reusing_evidence_does_not(plain, aws):
    plain.sign(criterion=CONFIDENT)
    assert run_with(plain, aws, wrong_on(1)).code == 4

    runs = [plain.run(*flags) for flags in (["--if-changed"], [], ["--if-changed"], [])]

    assert [larger(ran)["k"] for ran in runs] == [1, 2, 2, 6]
    assert {ran.code for ran in runs} == {4}
    assert f"INCONCLUSIVE in run {runs[0].json['run']}" in plain.cli("report").out


def test_measuring_again_what_has_passed_raises_no_alarm(plain):
    plain.sign(criterion=CONFIDENT)

    assert [plain.run().code for _ in range(3)] == [0, 0, 0]


def test_tuning_on_the_working_rows_costs_the_hold_out_nothing(held):
    held.sign(criterion=CONFIDENT)
    for edit in range(4):
        held.write("user.j2", f"Edit {edit}: {{{{ text }}}}")
        assert held.run().code == 6

    assert held.run("--holdout").code == 0


def killed_after_its_answers(project, *flags):
    folder = project.folder(project.run(*flags))
    (folder / "verdict.json").unlink()
    path = project.root / f"signatures/trial/looks/{folder.name}.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"results": {}, "revision": 0}))


@pytest.mark.parametrize(("rule", "code"), [(CONFIDENT, 4), (BAR, 6)])
def test_a_killed_run_whose_answers_are_thrown_away_was_a_try(held, rule, code):
    held.sign(criterion=rule)
    killed_after_its_answers(held, "--holdout")

    assert held.run("--holdout", "--afresh").code == code


@pytest.mark.parametrize("stopped", [False, True])
def test_finishing_a_killed_or_stopped_run_is_no_further_try(held, stopped):
    held.sign(criterion=CONFIDENT)
    killed_after_its_answers(held, "--holdout")
    if stopped:
        held.cli("stop")

    assert held.run("--holdout").code == 0


def test_accepting_anything_but_a_final_go_needs_a_reason_which_is_kept_and_shown(held):
    held.run()
    refused = accept(held)
    assert refused.code == 2
    assert "--reason" in refused.err
    assert accept(held, "--reason", "  ").code == 2

    assert accept(held, "--reason", "The pilot starts on Monday").code == 0
    assert held.run().code == 0
    assert accept(held).code == 0
    held.run("--if-changed")
    for report in reports(held):
        assert "The pilot starts on Monday" in report
    path = held.root / "signatures/trial/signature.json"
    path.write_text(path.read_text().replace("Monday", "Friday"))
    assert "was edited" in held.run().err


def test_a_final_go_needs_a_reason_once_the_criterion_has_changed(plain):
    plain.run()
    plain.sign(criterion=CONFIDENT)

    assert "--reason" in accept(plain).err


def test_no_reason_makes_a_go_of_a_failed_hold_out(held, aws):
    working = held.run().json["run"]
    run_with(held, aws, ALL_WRONG, "--holdout")
    assert accept(held, "--reason", "We need it", run=working).code == 0

    assert held.run().code == 3


@pytest.mark.parametrize("change", [{"candidates__larger": BOTH["cheaper"]}, {"prompt__max_tokens": 99}])
def test_an_accepted_candidate_that_changes_must_pass_again(held, change):
    held.run()
    held.run("--holdout")
    assert accept(held).code == 0
    assert held.run().code == 0
    held.configure(**change)

    changed = held.run()
    assert changed.code == 6
    assert larger(changed)["not_final"] == "changed_since_accepted"
    assert [held.run(*flags).code for flags in (["--holdout"], [])] == [0, 0]


@pytest.mark.parametrize(("wrong", "code"), [(3, 3), (20, 0)])
def test_an_accepted_candidate_loses_its_no_go_by_recovering_and_not_by_luck(plain, aws, wrong, code):
    plain.run()
    accept(plain)
    assert run_with(plain, aws, wrong_on(wrong)).code == 3

    assert plain.run().code == code


def test_tuning_puts_no_failure_in_doubt(plain, aws):
    run_with(plain, aws, ALL_WRONG)
    plain.write("user.j2", "Edited: {{ text }}")

    assert run_with(plain, aws, ALL_WRONG).json["confirmed"] is True


def marked_sheet(project, mark):
    path = project.root / f"{mark}.csv"
    project.cli("review", "export", "-o", path.name)
    header, *lines = path.read_text().splitlines()
    path.write_text("\n".join([header, *(f"{line.rsplit(',', 2)[0]},{mark}," for line in lines)]))
    return path.name


def test_review_import_exits_as_run_would(held):
    held.sign(criterion=criterion({"metric": "human.correct", "at_least": 0.8}))
    held.run()

    assert held.cli("review", "import", marked_sheet(held, "yes")).code == 6


def test_an_import_killed_after_it_saved_the_marks_leaves_the_old_go_nowhere(plain, monkeypatch):
    plain.sign(criterion=criterion({"metric": "human.correct", "at_least": 0.8}))
    folder = plain.folder(plain.run())
    assert plain.cli("review", "import", marked_sheet(plain, "yes")).code == 0
    sheet = marked_sheet(plain, "no")

    def kill(*_):
        raise SystemExit(137)

    with monkeypatch.context() as patch:
        patch.setattr("orchestrator.runs.review_import.conclude", kill)
        assert plain.cli("review", "import", sheet).code == 137

    assert json.loads((folder / "verdict.json").read_text())["verdict"] is None
    assert not (folder / "decision.md").exists()
    assert plain.cli("status", "--json").json[0]["state"] == "NO-GO"
    assert accept(plain).code == 2
    plain.run()
    assert json.loads((folder / "verdict.json").read_text())["verdict"] == "NO-GO"


def test_a_run_made_with_a_fast_clock_does_not_stay_the_latest(plain, aws, monkeypatch):
    plain.sign(harness=None, jobs=PROGRAMMATIC)
    with monkeypatch.context() as patch:
        clock(patch, hours=10)
        fast = plain.run().json["run"]
    aws.script = script(jobs=[Job(seconds=600)])
    aws.requests.clear()

    (later,) = {plain.run("--detach").json["run"] for _ in range(3)}

    assert len(aws.calls("CreateEvaluationJob")) == 1
    assert [run["run"] for run in plain.cli("status", "--json").json] == [fast, later]


def test_a_fast_clock_does_not_hide_that_a_signature_came_after_results(plain, monkeypatch):
    clock(monkeypatch, hours=10)
    plain.run()
    plain.sign(criterion=CONFIDENT)

    assert plain.run().json["signed_after_results"] is True


def test_two_branches_that_each_ran_merge_and_both_runs_are_remembered(held, aws):
    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)

    def commit():
        git("add", "signatures")
        git("commit", "-m", "Run")
        shutil.rmtree(held.root / "runs", ignore_errors=True)

    git("init", "-b", "one")
    commit()
    git("branch", "two")
    failed = run_with(held, aws, ALL_WRONG, "--holdout").json["run"]
    commit()
    git("switch", "two")
    working = held.run().json["run"]
    commit()
    git("merge", "one", "--no-edit")

    merged = held.run()
    assert merged.code == 3
    assert {earlier["run"] for earlier in larger(merged)["earlier"]} == {failed, working}


def test_a_look_holds_no_text_of_a_row(held, aws):
    run_with(held, aws, ALL_WRONG, "--holdout")
    (path,) = held.root.glob("signatures/trial/looks/*.json")

    assert "<only" not in path.read_text()
