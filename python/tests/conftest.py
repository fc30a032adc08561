import pytest

import libtfgo
from support import write_model


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("models") / "un modèle")


@pytest.fixture
def model(folder):
    with libtfgo.load(folder) as loaded:
        yield loaded
