import pytest

from orchestrator.sandbox.http.sessions import loader


@pytest.fixture(autouse=True)
def _parse_awss_models_once(monkeypatch):
    monkeypatch.setattr("botocore.session.create_loader", lambda _: loader())
