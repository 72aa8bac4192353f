import pytest

from orchestrator.common.errors import InputError
from orchestrator.config.load import load_config
from orchestrator.config.sweeps import short_name
from orchestrator.sources.source_table import SOURCES
from tests.project import CHEAPER, JUDGE, LARGER

HEAD = """\
name: trial
history: {path: history.csv, columns: {text: text, truth: truth}}
sample: {size: 20}
prompt: {user: user.j2, max_tokens: 100}
harness: {}
candidates:
  sweep:
    model:
      - amazon.nova-micro-v1:0
"""


def load(project, rest):
    project.write("evaluation.yaml", HEAD + rest)
    return load_config(project.root / "evaluation.yaml", SOURCES)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (CHEAPER, "nova-lite"),
        (LARGER, "claude-sonnet-4-5-au"),
        ("global.anthropic.claude-sonnet-4-6", "claude-sonnet-4-6-global"),
        ("anthropic.claude-3-5-sonnet-20241022-v2:0", "claude-3-5-sonnet-v2"),
        ("us.deepseek.r1-v1:0", "deepseek-r1-us"),
        ("zai.glm-4.7-flash", "glm-4-7-flash"),
        ("arn:aws:bedrock:us-east-1:111122223333:application-inference-profile/abcdef123456", "abcdef123456"),
    ],
)
def test_a_name_comes_from_the_model_alone(model, name):
    assert short_name(model) == name


def test_each_model_is_a_candidate_with_the_entrys_settings(project):
    config = load(project, f"      - {CHEAPER}\n    prompt: {{max_tokens: 7}}\n  own: {{model: {JUDGE}}}\n")
    caps = {candidate.name: candidate.max_tokens for candidate in config.candidates}
    assert list(caps.items()) == [("sweep-nova-micro", 7), ("sweep-nova-lite", 7), ("own", 100)]
    where = config.document.point_at("candidates", "sweep-nova-lite", "model")
    assert where == "evaluation.yaml:10: candidates.sweep.model[1]"


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("      - nova\n", 'yaml:10: candidates.sweep.model[1] is "nova", but must look like'),
        ("      - amazon.nova-micro-v1:0\n", "yaml:10: candidates.sweep.model[1] makes a second candidate"),
        ("  sweep-nova-micro: {model: a.b}\n", "yaml:9: candidates.sweep.model[0] makes a second candidate"),
        ("    prompt: {user: lost.j2}\n", "yaml:10: candidates.sweep.prompt.user: Cannot read"),
        (
            "      - a.b\n    usd_per_million: {input: 1, output: 1}\n",
            "yaml:11: candidates.sweep.usd_per_million belongs",
        ),
        ("  none: {model: []}\n", "yaml:10: candidates.none.model is [], but must be of length at least 1"),
        ("  odd: {model: 3}\n", "yaml:10: candidates.odd.model is 3, but must be text"),
        ("max_spend_usd: 1\n", "yaml:9: candidates.sweep.model[0] has no list price"),
        ("".join(f"      - a.model{n}\n" for n in range(20)), "yaml:6: candidates makes 21 candidates"),
    ],
)
def test_an_error_points_at_the_line_as_written(project, rest, message):
    with pytest.raises(InputError) as refused:
        load(project, rest)
    assert message in str(refused.value)


def test_a_sweep_runs_and_a_longer_list_reuses_what_was_measured(project, aws):
    project.sign(candidates={"sweep": {"model": [CHEAPER]}})
    project.run()
    project.configure(candidates={"sweep": {"model": [LARGER, CHEAPER]}})
    ran = project.run("--if-changed")
    assert list(ran.json["candidates"]) == ["sweep-claude-sonnet-4-5-au", "sweep-nova-lite"]
    assert "sweep-nova-lite, harness: reusing" in ran.err
