"""Each way that a row's answer could reach the work that is judged on it, tried through the command."""

import json
import random
import shutil
import textwrap
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import product

import pytest

from orchestrator.dataset.sampling.draw import draw_sample
from orchestrator.signing import signed_rows
from tests.project import criterion, history, script

COLUMNS = {"id": "id", "text": "text", "category": "category", "truth": "truth"}
MACHINES = ("pump", "fan", "belt", "crusher", "hoist", "mill", "screen", "valve", "drill", "kiln")
FAULTS = ("overheats", "leaks", "rattles", "stalls")
PLACES = ("north", "south", "east", "west", "upper")


def cases(texts, **columns):
    """Four labels in turn. Each further column is a function of the row's number."""
    return [
        {"id": f"r{n}", "text": text, "category": "all", "truth": f"PART-{n % 4}"}
        | {name: cell(n) for name, cell in columns.items()}
        for n, text in enumerate(texts)
    ]


def callouts(**columns):
    wordings = product(PLACES, MACHINES, FAULTS)
    texts = (
        f'Hi team,\nthe {a} {b} {c} whenever it runs. Café crew said "hurry" at the {a} {b}' for a, b, c in wordings
    )
    return cases(texts, **columns)


def alarms(count=400):
    """Forty texts, each raised again and again."""
    kinds, start = list(product(MACHINES, FAULTS)), datetime(2026, 1, 1, tzinfo=UTC)
    return cases(
        f"{start + timedelta(hours=7 * n):%Y-%m-%d %H:%M} ALARM {' '.join(kinds[n % 40])}" for n in range(count)
    )


def drawn(project, name="trial"):
    stored = json.loads((project.root / "samples" / name / "sample.json").read_bytes())
    return stored["working"]["rows"], stored["holdout"]["rows"]


def sampled(project, rows, size=60, holdout=40, **blocks):
    project.rows(rows)
    project.configure(sample={"size": size, "holdout": holdout}, **blocks)
    outcome = project.cli("sample")
    assert outcome.code == 0, outcome.err
    return drawn(project)


def said(outcome):
    return " ".join(outcome.err.split())


def kinds(rows):
    return {row["text"].partition("ALARM")[2] for row in rows}


def ids(rows):
    return {row["id"] for row in rows}


@pytest.mark.parametrize(
    "pasted",
    [
        lambda row: f"{row['text']} -> {row['truth'][0]}",
        lambda row: json.dumps({"text": row["text"], "parts": row["truth"]}),
        lambda row: textwrap.fill(row["text"].upper(), 30),
    ],
    ids=["as lines", "as JSON", "wrapped"],
)
@pytest.mark.parametrize("side", [0, 1], ids=["working", "held out"])
def test_one_drawn_row_in_a_template_stops_the_run_before_any_call(project, aws, pasted, side):
    row = sampled(project, callouts())[side][0]
    project.sign()
    project.write("user.j2", f"Examples:\n{pasted(row)}\n\nCallout: {{{{ text | upper }}}}")

    refused = project.run()

    assert refused.code == 2
    assert f'row "{row["id"]}"' in said(refused)
    assert not list(project.root.glob("runs/2*"))


def test_a_row_is_found_in_the_system_prompt_cut_short_or_without_its_timestamp(project):
    rows = cases(f"2026-03-0{n % 9 + 1} 10:00 {row['text']}{' and so on' * 20}" for n, row in enumerate(callouts()))
    _, held = sampled(project, rows)
    project.write("system.j2", f"Like this: {held[0]['text'][17:150]}...")
    project.configure(prompt__system="system.j2")
    assert "other drawn row" in said(project.cli("sample"))


def test_short_phrases_are_a_leak_only_in_numbers_and_beside_their_labels(project):
    _, held = sampled(project, cases(" ".join(words) for words in product(PLACES, MACHINES, FAULTS)))

    def outcome(lines):
        project.write("user.j2", "\n".join([*lines, "Callout: {{ text }}"]))
        return project.cli("sample").code

    assert outcome(f"{row['truth'][0]}: for when the {row['text']}" for row in held[:2]) == 0
    assert outcome(f"People write: {row['text']}" for row in held) == 0
    assert outcome(f"{row['text']} -> {row['truth'][0]}" for row in held[:5]) == 2


def test_a_row_may_quote_another_in_its_own_text_or_context(project):
    rows = callouts(earlier=lambda n: callouts()[n * 7 % 200]["text"])
    rows[1]["text"] += f" As before: {rows[0]['text']}"
    project.write("user.j2", "Earlier: {{ earlier }}\nCallout: {{ text }}")
    sampled(project, rows, 200, 0, history__context={"earlier": "earlier"})


@pytest.mark.parametrize(
    ("cell", "how"),
    [
        (lambda n: 700 + n % 4, "is a code for"),
        (lambda n: n % 12, "is a code for"),
        (lambda n: "" if n % 3 else 700 + n % 4, "is a code for"),
        (lambda n: f"Job {n}: fitted part-{n % 4}.", "holds"),
    ],
    ids=["an id", "a finer code", "partly filled", "notes"],
)
def test_a_context_column_that_gives_the_truth_is_refused(project, cell, how):
    project.rows(callouts(fault_type_id=cell))
    project.configure(history__context={"fault": "fault_type_id"}, sample={"size": 100})
    refused = project.cli("sample")
    assert refused.code == 2
    assert f'history.context.fault is "fault_type_id", which {how} the answer in "truth"' in said(refused)


@pytest.mark.parametrize(
    "cell",
    [
        lambda n: f"site {n % 7}",
        lambda n: n,
        lambda n: n % 2,
        lambda n: f"PART-{n % 4} or PART-{(n + 1 + n // 4 % 3) % 4}, ticket {n}",
        lambda n: f"PART-{n % 4 if n % 3 else random.Random(n).randrange(4)}",
    ],
    ids=["unrelated", "unique", "a hint", "a list of choices", "the caller's guess"],
)
def test_a_context_column_that_only_helps_is_allowed(project, cell):
    sampled(project, callouts(extra=cell), 100, history__context={"extra": "extra"})


def test_near_duplicates_stay_on_one_side_in_later_draws_too(project):
    working, held = sampled(project, alarms())
    assert not kinds(working) & kinds(held)
    project.rows(alarms(800)[400:])
    project.configure(sample__seed=5)
    assert project.cli("sample").code == 0
    later_working, later_held = drawn(project)
    assert not kinds(working + later_working) & kinds(held + later_held)


def test_forty_alarms_are_not_three_hundred_independent_rows(project, aws):
    aws.script = script()
    project.rows([row | {"truth": "SEAL-1"} for row in alarms()])
    project.sign(sample={"size": 300}, criterion=criterion({"metric": "match", "at_least": 0.95}))
    ran = project.run()
    assert ran.check("match")["lower"] == pytest.approx(0.05 ** (1 / 40), abs=0.01)
    assert ran.json["confirmed"] is False


@pytest.mark.parametrize("seed", range(4))
def test_a_group_stays_on_one_side_even_where_groups_share_texts(project, seed):
    rows = callouts(site=lambda n: f"{'sS'[n % 2]}ite {n // 10}")
    for row in rows[::10]:
        row["text"] = f"no pressure {row['id'][-2]}"
    project.rows(rows)
    project.sign(history__columns=COLUMNS | {"group": "site"}, sample={"size": 80, "holdout": 50, "seed": seed})
    working, held = first = drawn(project)

    assert len(working) == 80
    assert len(held) == 50
    for column in ("group", "text"):
        assert not {row[column].lower() for row in working} & {row[column].lower() for row in held}
    shutil.rmtree(project.root / "samples")
    assert project.cli("sample").code == 0
    assert drawn(project) == first


def test_a_signature_binds_the_groups(project):
    project.rows(callouts(site=lambda n: n % 20))
    project.sign(history__columns=COLUMNS | {"group": "site"})
    path = project.root / "samples/trial/sample.json"
    path.write_text(path.read_text().replace('"group": "', '"group": "x', 1))
    assert "rows.working.hash" in project.run("--sandbox").err


def test_too_few_groups_for_any_go_are_refused_at_signing(project):
    project.rows(callouts(site=lambda n: n % 3))
    rule = criterion({"metric": "match", "at_least": 0.88}, rule="confidence")
    project.configure(history__columns=COLUMNS | {"group": "site"}, sample={"size": 200}, criterion=rule)
    refused = project.cli("sign", "--by", "Service manager")
    assert refused.code == 2
    assert "3 groups" in said(refused)


def test_a_copy_under_another_name_respects_the_hold_out_and_both_can_be_recovered(project):
    project.rows(history(written=40))
    project.sign(sample={"size": 10, "holdout": 20})
    first = drawn(project)
    project.sign(name="copy", sample={"size": 15, "holdout": 8, "seed": 9})
    second = drawn(project, "copy")

    assert not ids(second[0]) & ids(first[1])
    assert not ids(second[1]) & ids(first[0])
    shutil.rmtree(project.root / "samples")
    assert project.cli("sample").code == 0
    project.configure(name="trial", sample={"size": 10, "holdout": 20})
    assert project.cli("sample").code == 0
    assert drawn(project) == first
    assert drawn(project, "copy") == second


def test_a_copy_that_needs_held_out_rows_is_told_why_it_cannot_have_them(project):
    project.sign(sample={"size": 10, "holdout": 10})
    project.configure(name="copy", sample={"size": 15})
    assert "any evaluation in this folder" in said(project.cli("sample"))


def test_a_hold_out_that_another_evaluation_worked_on_elsewhere_gives_no_verdict(project, aws, tmp_path_factory):
    project.rows(history(written=40))
    project.sign(sample={"size": 10, "holdout": 20})
    signed, away = project.root / "signatures/trial", tmp_path_factory.mktemp("clone") / "trial"
    shutil.move(signed, away)
    project.sign(name="copy", sample={"size": 30})
    shutil.move(away, signed)
    project.configure(name="trial", sample={"size": 10, "holdout": 20})

    refused = project.run("--holdout")

    assert refused.code == 2
    assert 'worked on by the evaluation "copy"' in said(refused)


def signed_by_format_1(project, monkeypatch):
    """Alarms drawn and signed as 0.1.0 did, which knew a text only by all of its characters."""
    project.rows(alarms())
    with monkeypatch.context() as patch:
        patch.setattr(signed_rows, "draw_sample", partial(draw_sample, as_format_1=True))
        project.sign(sample={"size": 12, "holdout": 12})
    ledger = project.root / "signatures/trial/ledger.json"
    ledger.write_text(json.dumps(json.loads(ledger.read_bytes()) | {"format": 1}))
    working, held = drawn(project)
    assert kinds(working) & kinds(held)
    return working, held


def test_a_format_1_sample_with_twins_on_both_sides_stays_signed_and_is_recovered(project, monkeypatch):
    before = signed_by_format_1(project, monkeypatch)
    shutil.rmtree(project.root / "samples")
    assert project.cli("sample", "--json").json["signed"] is True
    assert drawn(project) == before
    assert json.loads((project.root / "signatures/trial/ledger.json").read_bytes())["format"] == 1


def test_a_format_1_ledger_is_honoured_for_near_duplicates_too(project, monkeypatch):
    working, held = signed_by_format_1(project, monkeypatch)
    project.configure(sample={"size": 100, "holdout": 100, "seed": 3})
    assert project.cli("sample", "--redraw").code == 0
    new_working, new_held = drawn(project)
    assert not kinds(new_held) & kinds(working + new_working)
    assert not kinds(new_working) & (kinds(held) - kinds(working))
    assert not ids(new_working) & ids(held)
