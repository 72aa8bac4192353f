import csv
from collections import Counter
from pathlib import Path

import pytest

from orchestrator.config.load import load_config
from orchestrator.dataset.sampling.draw import draw_sample
from orchestrator.records.rows import Ledger
from orchestrator.sources.source_table import SOURCES
from scripts import make_starter
from tests.dataset.prompts import render_prompts

PROJECT = Path(__file__).parents[2]


def table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_the_committed_data_is_what_the_generator_gives(tmp_path):
    make_starter.main(tmp_path)
    for name in ("callouts.csv", "parts_catalogue.csv"):
        assert table(tmp_path / name) == table(PROJECT / "datasets" / name)


def test_the_data_is_as_its_readme_says():
    rows = table(PROJECT / "datasets/callouts.csv")
    shares = [count / 6000 for _, count in Counter(row["shape"] for row in rows).most_common()]
    assert shares == pytest.approx([0.45, 0.22, 0.14, 0.10, 0.09], abs=0.015)
    right = sum(set(row["parts_used"].split(";")) == set(row["coordinator_parts"].split(";")) for row in rows)
    assert right / 6000 == pytest.approx(0.84, abs=0.01)
    codes = {part["code"] for part in table(PROJECT / "datasets/parts_catalogue.csv")}
    assert {part for row in rows for part in row["parts_used"].split(";")} == {"", *codes}


def test_the_starter_draws_and_renders_within_bedrocks_prompt_quota():
    config = load_config(PROJECT / "evaluation.yaml", SOURCES)
    draw, _ = draw_sample(config, PROJECT, Ledger())
    assert len(draw.working.rows) == 1000
    assert len(draw.holdout.rows) == 1000
    prompts = render_prompts(config.candidate("larger"), PROJECT, draw.working.rows, context=["site"])
    assert max(len(prompt.joined.encode()) for prompt in prompts) < 4000


def test_the_configuration_that_ships_in_the_wheel_is_the_checkouts():
    assert (PROJECT / "templates/evaluation.yaml").read_bytes() == (PROJECT / "evaluation.yaml").read_bytes()
