import pytest

from tests.chat.fake_endpoint import FakeEndpoint


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("indexing.chat.client.RETRY_PAUSES", (0, 0, 0))
    with FakeEndpoint() as endpoint:
        yield endpoint
