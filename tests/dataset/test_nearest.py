from dataclasses import replace
from datetime import date

import pytest

from orchestrator.dataset.prompts.nearest import Excerpts, NearestCases
from orchestrator.records.pool import PastCase, Pool
from orchestrator.records.rows import Row


def row(text, **circumstances):
    return Row("1", text, "all", (), **circumstances)


def shown(cases, asked, most=5):
    return [example.text for example in NearestCases(cases).examples(asked, most)]


@pytest.mark.parametrize(
    ("text", "near", "far"),
    [
        ("PUMP LEAKING", "it leaks", "fan rattles"),
        ("Двигатель протекает", "протечка двигателя", "шумит вентилятор"),
        ("水泵漏水了", "二号水泵漏油", "风扇噪音很大"),
        ("ポンプから水漏れ", "ポンプの点検", "ファン異音"),
        ("펌프가 샌다", "펌프를 교체", "팬 소음"),
        ("ปั๊มน้ำรั่ว", "น้ำรั่วที่ท่อ", "พัดลมเสียงดัง"),
        ("पंप से रिसाव", "पंप में रिसाव है", "पंखा शोर करता"),
        ("المضخة تسرب", "تسرب الزيت", "صوت عال"),
        ("🔥", "motor 🔥", "motor 💧"),
    ],
)
def test_a_text_in_any_script_finds_its_like(text, near, far):
    assert shown([PastCase(far, ("B",)), PastCase(near, ("A",))], row(text), most=1) == [near]


def test_the_nearest_come_first_and_neither_a_repeat_nor_a_stranger_comes():
    texts = ["pump noise", "fan rattles", "pump seal drips", "Pump  seal drips", "seal drips"]
    found = shown([PastCase(text, ("A",)) for text in texts], row("the pump seal drips"))
    assert found == ["pump seal drips", "seal drips", "pump noise"]


@pytest.mark.parametrize("cases", [[], [PastCase("?!", ("A",))]])
def test_a_pool_without_words_gives_no_examples(cases):
    assert shown(cases, row("pump")) == []


def test_an_example_is_of_another_group_and_earlier():
    asked = row("pump leaks", group="North", date=date(2026, 5, 1))
    case = PastCase("pump slips", ("C",), date(2026, 4, 30), "East")
    assert shown([case], asked)
    assert not shown([replace(case, group=" north")], asked)
    assert not shown([replace(case, date=asked.date)], asked)
    assert not shown([replace(case, date=None)], asked)
    assert not shown([case], replace(asked, date=None))


def test_an_excerpt_has_what_near_cases_needed_then_what_fits_then_the_commonest():
    entries = [{"code": f"P{n}", "name": name} for n, name in enumerate(["bolt", "nut", "belt", "hose", "gland"])]
    cases = (PastCase("water drips", ("old-4",)), PastCase("squeals", ("P2",)), PastCase("slips", ("P2",)))
    excerpts = Excerpts(entries, Pool(cases=cases), frozendict({"old-4": "p4"}))
    assert excerpts.places(row("hose drips"), 4) == [4, 3, 2, 0]
