import pytest

from orchestrator.common.errors import InputError
from orchestrator.dataset.prompts.rendering import frame
from orchestrator.records.rows import Prompt, Row
from tests.dataset.prompts import render_prompts

ROW = Row("r1", "{{ 7 * 7 }} <b>", "a", ("SECRET",), context={"site": "North"})


@pytest.fixture
def candidate(tmp_path, configure):
    def make(user, system="Parts:{% for part in catalogue %} {{ part.code }}{% endfor %}\n", **prompt):
        (tmp_path / "system.j2").write_text(system)
        (tmp_path / "parts.csv").write_text("Our parts\nCode ;Name\n007;Seal\n008;Belt\n")
        prompt = {"system": "system.j2", "catalogue": "parts.csv", **prompt}
        return configure(tmp_path, user=user, prompt=prompt).candidate("only")

    return make


def test_a_prompt_has_the_text_as_written_with_context_and_catalogue(tmp_path, candidate):
    prompts = render_prompts(candidate("{{ site }}: {{ text }}\n"), tmp_path, [ROW], context=["site"])
    assert prompts == (Prompt("r1", "Parts: 007 008", "North: {{ 7 * 7 }} <b>"),)


def test_a_system_prompt_may_depend_on_the_row(tmp_path, candidate):
    rows = [ROW, Row("r2", "other", "a", ())]
    prompts = render_prompts(candidate("Go", "{{ text }}"), tmp_path, rows, context=[])
    assert [prompt.system for prompt in prompts] == [ROW.text, "other"]


@pytest.mark.parametrize(
    ("user", "message"),
    [
        ("{{ text }}\n{{ truth }}", 'user.j2:2: there is no variable "truth"'),
        ("{{ text }}{% if false %}{{ sight }}{% endif %}", 'Did you mean "site"'),
        ("{{ text }}\n\n{% if %}", "user.j2:3: "),
        ("{{ text }}\n{{ catalogue[0].price }}", "user.j2:2: the catalogue has no column 'price'"),
        ("{{ text }}\n{{ 1 / (site|int) }}", r'user.j2:2: division by zero \(row "r1"\)'),
        ("{{ text.__class__.__mro__ }}", "user.j2:1: .*unsafe"),
        ("{{ text }}{{ catalogue.pop() }}", "unsafe"),
        ("{{ text }}{% include 'history.csv' %}", "cannot load another"),
        ("{{ text|random }}", "No filter named 'random'"),
        ("{% for n in range(99999) %}{{ text * 9 }}{% endfor %}", "limit of 2,000,000 characters"),
        ("Pick parts for {text}", "never uses"),
        ("{% if not text %}x{% endif %} ", 'empty prompt for row "r1"'),
    ],
)
def test_a_faulty_template_is_refused_with_its_place(tmp_path, candidate, user, message):
    with pytest.raises(InputError, match=message):
        render_prompts(candidate(user), tmp_path, [ROW], context=["site"])


def test_a_catalogue_that_is_used_must_be_named(tmp_path, candidate):
    with pytest.raises(InputError, match=r"system\.j2:1: .*prompt\.catalogue"):
        render_prompts(candidate("{{ text }}", catalogue=None), tmp_path, [ROW], context=[])


@pytest.mark.parametrize(
    ("user", "expected"),
    [
        ("At {{ site }}: {{ text }}", "At :"),
        ("First: {{ text.split()[0] }}", "First:"),
        ("{{ 1 / text|length }}", "{{ 1 / text|length }}"),
    ],
)
def test_the_frame_is_the_prompt_without_a_row(tmp_path, candidate, user, expected):
    assert frame(candidate(user), tmp_path, context=["site"]) == f"Parts: 007 008\n\n{expected}"
