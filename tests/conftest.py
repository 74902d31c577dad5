import os
from pathlib import Path

import pytest
from hypothesis import settings

# Tests run in parallel, so each keeps to one thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public test files beside the checkout. Tests that need it skip without it."""
    folder = Path(os.environ.get("GMULAB_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("no public test files in ../shared (or GMULAB_SHARED)")
    return folder


@pytest.fixture(autouse=True)
def no_declared_layers(monkeypatch):
    """What one test's config declares must not reach the next."""
    monkeypatch.setattr("gmulab.models.catalogue._declared", None)
