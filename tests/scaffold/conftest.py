import pytest


@pytest.fixture
def empty(project):
    """The command, in a folder with no project yet."""
    for path in project.root.iterdir():
        path.unlink()
    return project


@pytest.fixture(autouse=True)
def no_credentials(request, monkeypatch):
    """Unless the test has `aws`, so that `init` does not wait for an endpoint that is not there."""
    if "aws" not in request.fixturenames:
        monkeypatch.delenv("AWS_ACCESS_KEY_ID")
        monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
