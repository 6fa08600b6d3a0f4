import pytest

from tests.delivery.queueing import Queue


@pytest.fixture
def queue(product):
    return Queue(product)
