import os

import pytest

from tests.chat.chatting import Desk
from tests.chat.fake_slack import FakeSlack
from tests.chat.fake_telegram import FakeTelegram
from tests.delivery.conftest import ScriptedAgent


@pytest.fixture(autouse=True)
def no_real_account(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")


@pytest.fixture(params=[FakeTelegram, FakeSlack], ids=lambda service: service.name)
def service(request):
    service = request.param()
    yield service
    service.close()
    assert not service.broken_limits


@pytest.fixture
def desk(service, product):
    return Desk(product, service)


@pytest.fixture
def agent(tmux, sandbox):
    return ScriptedAgent(tmux, sandbox / "api")
