import pytest

from tests.helpers import catalogue


@pytest.fixture(scope="session")
def before(encoder):
    return catalogue(encoder, {"A": "Acme", "B": "Bolt"})


@pytest.fixture(scope="session")
def after(encoder):
    """As many entities as `before`, in other rows, so that mixed files would load."""
    return catalogue(encoder, {"B": "Bolt", "C": "Crux"})


@pytest.fixture
def folder(before, tmp_path):
    before.to_disk(tmp_path / "pipeline")
    return tmp_path / "pipeline"
