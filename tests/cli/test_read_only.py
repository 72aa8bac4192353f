"""Commands that only read: in a folder that cannot be written, beside a run, and without the history."""


def test_the_sandbox_gives_no_verdict_without_the_history_and_says_why(project):
    project.sign()
    (project.root / "history.csv").unlink()
    ran = project.run("--sandbox")

    assert ran.code == 1
    assert ran.json["candidates"]["larger"]["verdict"] == "NOT-EVALUATED"
    assert "models learn from the history" in ran.json["candidates"]["larger"]["reason"]
    assert "history.csv" in ran.json["candidates"]["larger"]["reason"]
