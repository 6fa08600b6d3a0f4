import pytest

from tests.lab.asking import LabClient


@pytest.fixture
def open_lab(product):
    """Call it once the engine runs."""
    clients = []

    def open_one():
        clients.append(LabClient(product))
        return clients[-1]

    yield open_one
    for client in clients:
        if client._connection.fileno() >= 0:
            client.close()


@pytest.fixture
def lab(product, open_lab):
    product.watch()
    return open_lab()
