import csv

import openpyxl
import pytest

from orchestrator import Evaluation
from orchestrator.sandbox import Reply, Score
from tests.project import BOTH, JUDGE, JUDGED, WRONG, criterion, history, script

CORRECT = criterion({"metric": "judge.Correctness", "at_least": 0.8})
USABLE = criterion({"metric": "human.correct", "at_least": 0.7})


@pytest.mark.parametrize(("wrong", "confirmed"), [(0, True), (10, False)])
def test_a_go_that_a_lenient_judge_may_have_caused_is_not_confirmed(project, aws, wrong, confirmed):
    project.rows(history(only=40))
    aws.script = script(*(Reply(prompt=f"<only {n}>", text=WRONG) for n in range(wrong)), scores=[Score(result=1)])
    project.sign(sample__size=40, harness=None, jobs=JUDGED, criterion=CORRECT)
    larger = project.run().json["candidates"]["larger"]

    assert larger["verdict"] == "GO"
    assert larger["confirmed"] == confirmed
    assert larger["doubts"] == ([] if confirmed else ["The judge's false passes could overturn judge.Correctness."])


def test_the_judge_is_measured_on_its_own_answers_with_its_disagreements_listed(project, aws):
    # Of 20 answers 15 are right. The judge passes 2 of the 5 wrong ones and fails 3 right ones.
    wrong = [Reply(prompt=f"<written {n}>", text=WRONG) for n in range(5)]
    verdicts = {0: 1, 1: 1, 5: 0, 6: 0.5, 7: 0}
    aws.script = script(*wrong, scores=[Score(prompt=f"<written {n}>", result=r) for n, r in verdicts.items()])
    project.sign(harness=None, jobs=JUDGED, criterion=CORRECT)
    project.run()

    whole, written, phone = Evaluation().findings().agreements
    by_chance = 0.75 * 0.7 + 0.25 * 0.3
    assert whole.agreement == pytest.approx(0.75)
    assert whole.kappa == pytest.approx((0.75 - by_chance) / (1 - by_chance))
    assert whole.false_pass.estimate == pytest.approx(2 / 5)
    assert whole.false_fail.estimate == pytest.approx(3 / 15)
    assert written.false_pass.lower == pytest.approx(0.076440, abs=1e-6)
    assert written.false_pass.upper == pytest.approx(0.810745, abs=1e-6)
    assert sorted(whole.disagreements) == [f"written-{n}" for n in verdicts]
    assert phone.agreement == 1
    assert phone.kappa is None
    assert phone.false_pass.estimate is None


def test_candidates_are_compared_row_by_row(project, aws):
    aws.script = script(*(Reply(model="nova", prompt=f"<phone {n}>", text=WRONG) for n in range(3)))
    project.sign(candidates=BOTH)
    project.run()

    differences = {d.category: d for d in Evaluation().findings().differences}
    assert {c: d.estimate for c, d in differences.items()} == pytest.approx({None: -0.15, "written": 0, "phone": -0.5})
    assert differences[None].candidate == "cheaper"
    assert len(differences[None].worse) == 3


@pytest.fixture
def sheet(project, aws):
    """A review of two candidates, marked by the truth: larger is right on 20 rows of 20 and cheaper on 14."""
    rows = history(written=14, phone=6)
    rows[0]["text"] = '=HYPERLINK("x") <written 0> café,\r\nsecond line; "quoted"'
    project.rows(rows)
    project.write("judge.yaml", {"model": JUDGE, "metrics": ["Builtin.Correctness"], "answers": "harness"})
    aws.script = script(Reply(model="nova", prompt="<phone", text=WRONG))
    project.sign(candidates=BOTH, jobs=JUDGED, criterion=USABLE)
    assert project.run().code == 4
    assert project.cli("review", "export").code == 0
    with (project.root / "review.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *lines = csv.reader(file)
    return [header, *([*line[:4], "no" if "PUMP" in line[3] else "Yes", ""] for line in lines)]


def save_csv(path, lines, *, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(lines)
    return path


def save_workbook(path, lines):
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append([{"Yes": True, "no": 0}.get(cell, cell) for cell in line])
    book.save(path)
    return path


def human_scores():
    verdict = Evaluation().findings().verdict
    return {name: (c.checks[0].hits, c.checks[0].unscored) for name, c in verdict.candidates.items()}


def test_the_sheet_is_blind_shuffled_and_holds_no_formula(project, sheet):
    text = (project.root / "review.csv").read_text()
    categories = ["phone" in line[1] for line in sheet[1:]]

    assert len(sheet) == 1 + 14 + 2 * 6, "an answer that both candidates gave is marked once"
    assert not [word for word in ("larger", "cheaper", "claude", "nova") if word in text]
    assert categories not in (sorted(categories), sorted(categories, reverse=True))
    assert not [cell for line in sheet for cell in line if cell.startswith("=")]
    assert project.cli("review", "export").code == 2


def test_a_sheet_saved_in_any_of_excels_ways_imports_whole(project, sheet):
    header, *lines = sheet
    ways = [
        (save_csv(project.root / "bom.csv", sheet, encoding="utf-8-sig"), []),
        (save_csv(project.root / "euro.csv", sheet, encoding="cp1252", delimiter=";"), ["--encoding", "cp1252"]),
        (save_csv(project.root / "unicode.txt", sheet, encoding="utf-16", delimiter="\t"), ["--encoding", "utf-16"]),
        (save_csv(project.root / "mac.csv", sheet, lineterminator="\r", quoting=csv.QUOTE_ALL), []),
        (
            save_csv(project.root / "tidied.csv", [["Marks"], [], [h.title() for h in header], *lines[::-1], [""] * 6]),
            [],
        ),
        (save_workbook(project.root / "book.xlsx", sheet), []),
    ]
    (key,) = project.root.glob("runs/*/reviews/*.json")
    unmarked = key.read_bytes()
    for path, options in ways:
        key.write_bytes(unmarked)
        imported = project.cli("review", "import", path, *options)
        assert imported.code == 0, path.name
        assert imported.err == "", path.name
        assert human_scores() == {"larger": (20, 0), "cheaper": (14, 0)}, path.name
    assert '"verdict": "GO"' in (key.parents[1] / "verdict.json").read_text()
    assert {a.agreement for a in Evaluation().findings().agreements if a.against == "human.correct"} == {1}


def test_a_damaged_sheet_is_refused_by_row_and_nothing_is_imported(project, sheet):
    sheet = [line for line in sheet if "\n" not in line[1]]
    sheet[1][4] = "maybe"
    sheet[2][0] = "item-000000000000"
    sheet[3][1] = "Another row's text"
    sheet.insert(5, sheet[4])
    refused = project.cli("review", "import", save_csv(project.root / "marked.csv", sheet))

    assert refused.code == 2
    for said in ('row 2: the mark is "maybe"', "row 3: ", "row 4: the text", "row 6: ", "is gone"):
        assert said in refused.err
    assert human_scores()["larger"] == (None, 20)


def test_marks_stand_in_later_runs_for_the_same_answers_and_no_others(project, aws, sheet):
    project.run("--if-changed")
    project.cli("review", "import", save_csv(project.root / "marked.csv", sheet))
    assert human_scores() == {"larger": (20, 0), "cheaper": (14, 0)}

    aws.script = script(Reply(prompt="<phone 0>", text='{"parts": ["NEW-3"]}'))
    project.run()
    assert human_scores() == {"larger": (19, 1), "cheaper": (19, 1)}
    project.cli("review", "export", "-o", "again.csv")
    assert (project.root / "again.csv").read_text().count(",yes,") == 19


def test_a_review_cannot_be_smaller_than_the_criterion_asks(project, aws):
    aws.script = script()
    project.sign(criterion=criterion({"metric": "human.correct", "at_least": 0.7, "review_rows": 10}))
    project.run()
    project.cli("review", "export", "--rows", "1")
    marked = (project.root / "review.csv").read_text().replace(",,\n", ",yes,\n")
    project.write("review.csv", marked)

    assert project.cli("review", "import", "review.csv").code == 0
    assert human_scores() == {"larger": (10, 0)}
    project.sign(criterion=USABLE)
    assert "must cover 20 rows" in project.run().json["candidates"]["larger"]["reason"]


def test_an_unmarked_answer_stays_in_the_denominator(project, sheet):
    for line in sheet[1:]:
        line[4] = "" if "written" in line[1] else line[4]
    imported = project.cli("review", "import", save_csv(project.root / "marked.csv", sheet))

    assert imported.code == 4
    assert human_scores() == {"larger": (6, 14), "cheaper": (0, 14)}
