import pytest
from jsonschema import Draft202012Validator

from orchestrator import Evaluation
from tests.project import JUDGE, JUDGED, LARGER, criterion

YAML = """\
name: trial
history:
  path: history.csv
  columns: {text: text, truth: truth, category: category}
sample:
  size: 20
prompt: {user: user.j2, max_tokens: 100}
candidates:
  no: {model: amazon.nova-lite-v1:0, usd_per_million: {input: 1, output: 2, as_of: 2027-01-01}}
  2: {model: amazon.nova-pro-v1:0}
harness: {}
"""


def refusal(project):
    refused = project.cli("sample")
    assert refused.code == 2, refused.out
    return refused.err


def test_yaml_from_windows_loads_with_its_names_as_typed(project):
    (project.root / "templates").mkdir()
    (project.root / "templates/user.j2").write_bytes(b"\xef\xbb\xbfOne\r\n{{ text }}")
    windows = YAML.replace("user.j2", "templates\\user.j2").replace("\n", "\r\n")
    (project.root / "evaluation.yaml").write_bytes(windows.encode("utf-8-sig"))

    candidates = Evaluation().workspace().config.candidates
    assert [(candidate.name, candidate.user) for candidate in candidates] == [
        (n, "One\n{{ text }}") for n in ("no", "2")
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "  size: 20",
            "  size: 20\n  hold_out: 5",
            'yaml:7: sample.hold_out is not a known key. Did you mean "holdout"?',
        ),
        ("size: 20", "size: twenty", 'yaml:6: sample.size is "twenty", but must be a whole number.'),
        ("size: 20", "size:", "yaml:6: sample.size has no value"),
        ("size: 20", "size: 2000000", "must be at most 100,000"),
        ("input: 1,", "input: .nan,", "must be a number"),
        ("2027-01-01", "1/2/2027", "must be a date such as"),
        ("2027-01-01", "2027-13-01", 'yaml:9: candidates.no.usd_per_million.as_of is "2027-13-01", but must be a date'),
        ("input: 1,", "input: 0,88,", "yaml:9: candidates.no.usd_per_million has a number with a comma"),
        ("input: 1,", "input: 88%,", "must be a number (88% is 0.88)"),
        ("input: 1,", "input: 1,000,", "has a number with a comma"),
        ("user.j2", "\u201cuser.j2\u201d", "yaml:7: \u201cuser.j2\u201d is in curly quotes"),
        (
            "  size: 20",
            "  size: 20\n  exempt: [\u2018phone\u2019]",
            "yaml:7: \u2018phone\u2019 is in curly quotes",
        ),
        ("  size: 20", "  size: 20\n  size: 30", "yaml:7: not valid YAML: found duplicate key"),
        ("  size: 20", "\tsize: 20", "yaml:6: not valid YAML"),
        ("truth: truth", "truth: truht", 'Did you mean "truth"?'),
        ("text: text", "text: Truth", "holds an answer"),
        ("user.j2", "usr.j2", "yaml:7: prompt.user: Cannot read usr.j2"),
        ("harness: {}", "", "there is nothing to run"),
        ("pro-v1:0}", "pro-v1:0, max_tokens: 5}", "belongs under `prompt`"),
        (YAML, "", "the file has no value"),
        (YAML, "- a list", "must be a block of keys"),
        pytest.param("name: trial", "name: " + "[" * 5000 + "]" * 5000, "nested more than 32 deep", id="deep"),
        pytest.param("name: trial", "name: &a [*a]", "nested more than 32 deep", id="circular"),
        pytest.param("name: trial", "name: " + "x" * 200_000, "larger than the limit of 100,000 bytes", id="large"),
        pytest.param(
            "name: trial",
            "\n".join(["a0: &a0 [x]", *(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]" for n in range(12))]),
            "more than 20,000 values",
            id="multiplying aliases",
        ),
        pytest.param(
            "name: trial",
            "\n".join(["a0: &a0 {x: 1}", *(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 9}]}}" for n in range(12))]),
            "more than 20,000 values",
            id="multiplying merges",
        ),
    ],
)
def test_a_mistake_in_the_yaml_is_named_with_its_line(project, old, new, message):
    project.write("evaluation.yaml", YAML.replace(old, new))

    assert message in refusal(project)


@pytest.mark.parametrize(
    ("blocks", "message"),
    [
        ({"criterion": {"checks": [{"metric": "match", "at_least": 0.5}]}}, "criterion needs `rule`"),
        ({"criterion": criterion({"metric": "match", "at_least": 88})}, "88% is 0.88"),
        ({"criterion": criterion({"metric": "missing", "at_least": 0.04})}, "lower is better for missing"),
        ({"criterion": criterion({"metric": "match"})}, "needs a bar"),
        ({"criterion": criterion({"metric": "match", "no_regression": "overall"})}, "a first run would pass unseen"),
        ({"criterion": criterion({"metric": "mach", "at_least": 0.5})}, 'Did you mean "match"?'),
        ({"criterion": criterion({"metric": "judge.Correctness", "at_least": 0.5})}, "does not measure"),
        ({"criterion": criterion({"metric": "annual_value", "at_least": 5})}, "needs a `value` block"),
        ({"criterion": criterion({"metric": "ttft_p95", "at_most": 1}), "harness__stream": False}, "stream: true"),
        (
            {
                "criterion": criterion({"metric": "programmatic.Robustness", "at_most": 10}),
                "jobs": {"programmatic": {"metrics": ["Builtin.Robustness"]}},
            },
            "Robustness alone",
        ),
        ({"history__context": {"hint": "TRUTH"}}, "A prompt must not see it"),
        ({"aws__allowed_regions": ["eu-west-1"], "aws__state": "s3"}, "`allowed_regions` lacks it"),
        ({"max_spend_usd": 5, "candidates": {"own": {"model": "acme.unlisted"}}}, "needs `usd_per_million`"),
        ({"value": {"calls_per_week": 1, "cost_per_miss": 1}}, "needs `baseline`"),
        ({"prompt__answer_schema": "remote.json"}, "refers to no other file"),
        ({"prompt__answer_schema": "dangling.json"}, "leads nowhere"),
    ],
)
def test_settings_that_cannot_mean_what_they_say_are_refused(project, blocks, message):
    project.write("remote.json", {"$ref": "http://127.0.0.1:9/schema.json"})
    project.write("dangling.json", {"properties": {"parts": {"$ref": "#/$defs/gone"}}})
    project.configure(**blocks)

    assert message in refusal(project)


@pytest.mark.parametrize(
    ("judge", "message"),
    [
        ({"model": JUDGE}, "needs `metrics` or `custom_metrics`"),
        ({"model": JUDGE, "metrics": ["Correctness"]}, 'Did you mean "Builtin.Correctness"?'),
        ({"model": "arn:aws:bedrock:x:1:application-inference-profile/a", "metrics": []}, "refuses as a judge"),
        (
            {"model": LARGER, "custom_metrics": [{"name": "A", "instructions": "?", "scale": ["a", "b"]}]},
            "{{prediction}}",
        ),
        (
            {"model": LARGER, "custom_metrics": [{"name": "A", "instructions": "?", "scale": ["a" * 101, "b"]}]},
            "at most 100",
        ),
    ],
)
def test_a_mistake_in_the_judges_file_is_named_there(project, judge, message):
    project.write("judge.yaml", judge)
    project.configure(jobs=JUDGED)

    assert "judge.yaml:" in refusal(project)
    assert message in refusal(project)


def test_paths_are_relative_to_the_configuration(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    assert "There is no evaluation.yaml" in refusal(project)
    assert project.cli("sample", "--config", "project/evaluation.yaml").code == 0
    assert (project.root / "samples/trial/datasets/larger-1.jsonl").exists()


def test_the_published_schema_takes_the_configuration_and_no_unknown_key(project):
    validator = Draft202012Validator(project.cli("schema").json)
    validator.check_schema(validator.schema)

    assert validator.is_valid(project.settings)
    assert not validator.is_valid({**project.settings, "harnes": {}})


@pytest.mark.parametrize("name", ["\u201cUrgent\u201d callouts", "\u2018s-Hertogenbosch", '"\u201cquoted\u201d"'])
def test_prose_may_hold_curly_quotes(project, name):
    project.write("evaluation.yaml", YAML.replace("name: trial", f"name: {name}"))
    assert Evaluation().workspace().config.settings.name == name.strip('"')
