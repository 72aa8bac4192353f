"""Examples, excerpts and new context columns, through the real command."""

import json
import random
import re
import shutil
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import pytest

from orchestrator.api import Evaluation
from orchestrator.common.text import digest, stated
from orchestrator.schedule.publication import members
from orchestrator.signing.signatures import signed_draw
from orchestrator.signing.signed_rows import all_prompts, current_draw
from orchestrator.signing.variants import variants_of
from orchestrator.stats.series import LOW
from tests.project import history, script

SHOWING = "{% for example in examples %}{{ example.text }} => {{ example.truth }}\n{% endfor %}Callout: {{ text }}"
LISTING = "{% for entry in catalogue %}- {{ entry.label }}\n{% endfor %}Callout: {{ text }}"
WORDS = ["pump", "fan", "seal", "belt", "hose", "leaks", "slips", "hums", "stalls", "smokes", "north", "south"]


def opened(side="working"):
    workspace = Evaluation().workspace(priced=False)
    draw = current_draw(workspace)
    return draw, all_prompts(workspace, draw, side)["larger"], variants_of(workspace, draw)["larger"]


def repetitive(chance):
    """Each row has a truth of its own, and a `wording` that it shares with its duplicates and near-duplicates."""
    wordings = list(dict.fromkeys(" ".join(chance.sample(WORDS, chance.randint(3, 7))) for _ in range(200)))
    rows = []
    for n in range(400):
        wording = chance.choice(wordings)
        text = chance.choice([wording, wording.upper(), f"{wording}.", f"{chance.randint(10, 23)}:15 {wording}"])
        day = date(2026, 1, 1) + timedelta(chance.randrange(60))
        cells = {"id": n, "text": text, "category": "all", "truth": f"T{n}", "site": chance.randrange(120)}
        rows.append(cells | {"day": day, "wording": wording})
    return rows


@pytest.mark.parametrize("seed", range(4))
def test_no_drawn_rows_truth_reaches_any_prompt_through_examples(project, seed):
    rows, grouped, dated = repetitive(random.Random(seed)), seed % 2, seed // 2
    project.rows(rows)
    project.write("user.j2", SHOWING)
    project.configure(
        prompt__examples={"nearest": 8},
        history__columns__group="site" if grouped else None,
        history__columns__date="day" if dated else None,
    )
    ever_drawn, held_sites = set(), set()
    for redraw in range(2):
        project.configure(sample={"size": 15, "holdout": 15, "seed": seed + redraw})
        (draw, working, _), (_, holdout, _) = opened(), opened("holdout")
        drawn = [rows[int(row.id)] for row in (*draw.working.rows, *draw.holdout.rows)]
        ever_drawn |= {row["text"].lower() for row in drawn}
        held_sites |= {rows[int(row.id)]["site"] for row in draw.holdout.rows}
        pairs = [
            (rows[int(prompt.row)], rows[int(number)])
            for prompt in (*working, *holdout)
            for number in re.findall(r"=> T(\d+)", prompt.user)
        ]
        assert len(pairs) > 100
        for asked, example in pairs:
            assert example["wording"] not in {row["wording"] for row in drawn}
            assert example["text"].lower() not in ever_drawn
            assert not grouped or example["site"] not in {asked["site"], *held_sites}
            assert not dated or example["day"] < asked["day"]


def test_examples_need_no_new_signature_and_stay_as_they_were_when_the_history_grows_or_goes(project, aws):
    aws.script = script()
    project.rows(history(written=40))
    project.sign()
    plain = opened()[2]
    project.write("user.j2", SHOWING)
    project.configure(prompt__examples={"nearest": 2})
    assert project.run().json["verdict"] == "GO"
    before = opened()[1:]
    assert before[1] != plain
    assert all(prompt.user.count("=> SEAL-1\n") == 2 for prompt in before[0])
    project.rows(history(written=90))
    assert project.cli("sample").code == 0
    assert opened()[1:] == before
    (project.root / "history.csv").unlink()
    assert opened()[1:] == before
    published = {member.name: member.content for member in members(Evaluation().workspace(priced=False))}
    assert len(json.loads(published["samples/trial/sample.json"])["pool"]["cases"]) == 20


def test_another_pool_is_another_variant(project):
    project.write("user.j2", SHOWING)
    project.configure(prompt__examples={"nearest": 2})
    project.rows(history(written=40))
    before = opened()[2]
    project.rows(history(written=90))
    project.cli("sample")
    assert opened()[2] != before


def test_examples_that_no_template_shows_are_refused(project):
    project.configure(prompt__examples={"nearest": 2})
    assert "never uses {{ examples }}" in " ".join(project.cli("sample").err.split())


def test_a_run_says_how_often_the_excerpt_held_the_truth(project, aws):
    aws.script = script()
    rows = history(written=120)
    project.rows(
        [row | {"text": f"w{n % 5} {n}", "truth": f"P{n % 5 if n % 4 else n + 5}"} for n, row in enumerate(rows)]
    )
    project.write("user.j2", LISTING)
    project.sign(prompt__catalogue={"nearest": 3})
    draw, prompts, _ = opened()
    assert all(prompt.user.count("- ") == 3 for prompt in prompts)
    held = sum(f"- {row.truth[0]}\n" in prompt.user for row, prompt in zip(draw.working.rows, prompts, strict=True))
    assert 0 < held < 20
    said = project.cli("sample")
    assert f"whole truth for {held} of the 20 sampled rows" in " ".join((said.out + said.err).split())
    assert project.run().json["list_ceilings"] == {"larger": held / 20}


@pytest.mark.parametrize("ids", ["id", None])
def test_a_new_context_column_needs_no_new_signature_and_counts_in_the_variant(project, aws, ids):
    aws.script = script()
    rows = [row | {"site": f"at {row['text']}", "shift": "night"} for row in history(written=40)]
    project.rows(rows)
    project.sign(history__columns__id=ids)
    unused = opened()[2]
    project.rows([*rows, rows[0] | {"id": "new", "text": "new"}])
    project.configure(history__context={"extra": "site"})
    assert opened()[2] == unused
    project.write("user.j2", "{{ extra }}: {{ text }}")
    assert project.run().json["verdict"] == "GO"
    draw, prompts, variant = opened()
    assert [prompt.user for prompt in prompts] == [f"at {row.text}: {row.text}" for row in draw.working.rows]
    project.configure(history__context={"extra": "shift"})
    assert opened()[1][0].user.startswith("night: ")
    assert opened()[2] != variant


def test_a_new_context_column_is_refused_if_a_signed_row_has_changed(project):
    project.sign()
    project.rows([row | {"text": "edited", "site": "x"} for row in history(written=14, phone=6)])
    project.configure(history__context={"site": "site"})
    assert "no longer has every signed row" in " ".join(project.cli("sample").err.split())


def test_init_gives_each_text_its_likeliest_labels_when_there_are_too_many_to_list(project, tmp_path):
    project.rows([{"text": f"the w{n % 350}x fails, call {n}", "label": f"L{n % 350}"} for n in range(2100)])
    written = Evaluation.init(tmp_path / "fitted", history="history.csv", text="text", truth="label")
    sampled = Evaluation(written.config).sample()
    lines = [json.loads(line) for line in sampled.datasets[0].read_text().splitlines()]
    assert all(line["prompt"].count("\n- ") == 50 for line in lines)
    assert sum(
        f"- {json.loads(line['referenceResponse'])['answer']}\n" in line["prompt"] for line in lines
    ) > 0.9 * len(lines)


def test_a_function_that_asks_for_examples_gets_them_and_is_measured_again_when_they_change(project):
    project.rows([row | {"text": f"w{n % 4} {n}", "truth": f"P{n % 4}"} for n, row in enumerate(history(written=60))])
    project.write("vote.py", "def answer(case):\n    return case.examples[-1].truth[0] if case.examples else 'P0'\n")

    def run(**prompt):
        project.configure(candidates={"larger": {"function": "vote.py:answer", "prompt": prompt}})
        return project.run("--if-changed").check("match")["estimate"]

    project.sign(harness=None, prompt__examples={"nearest": 2}, candidates={"larger": {"function": "vote.py:answer"}})
    assert run() < 0.5
    assert run(examples={"nearest": 2}) == 1


def test_the_how_to_gives_the_figures_that_it_prints(project, shared):
    page = (Path(__file__).parents[2] / "docs/improving-a-prompt.md").read_text()
    for name, language in (("evaluation.yaml", "yaml"), ("vote.py", "python")):
        project.write(name, re.search(rf"(?s)```{language}\n(.*?)```", page)[1])
    shutil.copy(shared / "data/excavators_flat.csv", project.root)
    printed = re.search(r"`match` \| (\S+) \| (\S+) \| (\S+)", page).groups()
    run = Evaluation().run(explore=True).findings.run
    assert tuple(f"{float(run.series(name, 'match').mean(LOW)):.2%}" for name in ("none", "one", "five")) == printed


def test_a_signature_that_binds_the_context_as_format_1_did_stands_and_keeps_its_variant(project):
    project.write("user.j2", "{{ kind }}: {{ text }}")
    project.sign(history__context={"kind": "category"})
    workspace = Evaluation().workspace(priced=False)
    signature = workspace.signature()
    signature.terms["history"]["context"] = {"kind": "category"}
    workspace.signature_path.unlink()
    workspace.add_signature(replace(signature, hash=signature.own_hash))
    workspace.save_draw(replace(workspace.draw(), context=None), workspace.ledger())
    (project.root / "history.csv").rename("away.csv")
    assert opened()[2] == digest([stated(workspace.config.candidate("larger").traits), []])
    Path("away.csv").rename("history.csv")
    project.configure(history__context={"kind": "category", "number": "id"})
    rows = signed_draw(Evaluation().workspace(priced=False)).working.rows
    assert [row.context for row in rows] == [{"kind": row.category, "number": row.id} for row in rows]
