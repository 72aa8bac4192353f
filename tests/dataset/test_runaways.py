"""Templates and patterns that would never finish."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from orchestrator import Evaluation, InputError
from orchestrator.common import time_limits
from tests.project import history

ENDLESS = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"


@pytest.fixture
def little_patience(monkeypatch):
    monkeypatch.setattr(time_limits, "RESERVE_SECONDS", 0.1)


def with_rule(project, pattern, text):
    rows = history(written=14, phone=6)
    rows[3]["text"], rows[4]["text"], rows[5]["text"] = text, "aa", "aaa"
    project.rows(rows)
    project.configure(history__categories={"rules": [{"category": "wordy", "pattern": pattern}]})


@pytest.mark.parametrize(
    "template",
    [
        ENDLESS,
        "{% set all = range(99999)|list %}{% for a in all %}{% for b in all if b < 0 %}{% endfor %}{% endfor %}",
        "{% macro f(n) %}{% if n %}{{ f(n - 1) }}{{ f(n - 1) }}{% endif %}{% endmacro %}{{ f(60) }}",
        "{% set kept %}" + ENDLESS + "{% endset %}",
        "{{ 9 ** (9 ** 9) }}",
        "{% set n = namespace(x=3) %}{% for _ in range(99) %}{% set n.x = n.x * n.x %}{% endfor %}",
        "{{ ('ab' * 999999999)|length }}",
    ],
)
def test_an_endless_template_is_stopped_and_named(project, little_patience, template):
    project.write("user.j2", "{{ text }}\n" + template)
    stopped = project.cli("sample")

    assert stopped.code == 2
    assert "user.j2:2: " in stopped.err


def test_loops_work_as_in_any_template(project):
    loops = "{% for n in [1, 2] %}{{ n * 2 ** 2 }}/{{ loop.length }}{{ '!' * loop.last }} {% endfor %}"
    project.write("user.j2", loops + "{% for n in [] %}{% else %}none{% endfor %} {{ text }}")

    assert "4/2 8/2! none <phone 0>" in Evaluation().sample().datasets[0].read_text()


def test_an_endless_pattern_is_stopped_and_named(project, little_patience):
    with_rule(project, "^(a|aa)+$", "a" * 80 + "!")
    stopped = project.cli("sample")

    assert stopped.code == 2
    assert 'history.csv:5: the pattern ^(a|aa)+$ of the rule for "wordy" takes too long' in stopped.err


def test_a_repeat_within_a_repeat_that_can_be_settled_is(project):
    with_rule(project, r"^(\w+\s?)+$", "the pump at the north pit is leaking badly from its seal again today!")

    Evaluation().sample()

    assert len(Evaluation().workspace().draw().working.by_category["wordy"]) == 2


def test_both_are_stopped_off_the_main_thread(project, little_patience):
    with ThreadPoolExecutor(1) as pool:
        project.write("user.j2", "{{ text }}" + ENDLESS)
        with pytest.raises(InputError, match=r"user\.j2:1: the template takes too long"):
            pool.submit(Evaluation().sample).result()
        with_rule(project, "^(a|aa)+$", "a" * 80 + "!")
        with pytest.raises(InputError, match='rule for "wordy" takes too long'):
            pool.submit(Evaluation().sample).result()


def test_many_slow_rows_use_up_the_time_and_quick_ones_do_not(little_patience):
    quick, slow = time_limits.TimeAllowance(0.01), time_limits.TimeAllowance(0.01)
    for _ in range(1000):
        quick.spend(0.009)
        slow.spend(0.02)

    assert quick.left > 0.1
    assert slow.left < 0.02
