import numpy as np
import pytest

from tests.robustness.samples import CHANNELS, COLOURS, TINTED, channel_means, save_graph, save_images


@pytest.fixture(scope="session")
def numbered(tmp_path_factory):
    """The tinted images, in folders named by the number of their channel."""
    return save_images(tmp_path_factory.mktemp("numbered"), TINTED, CHANNELS)


@pytest.fixture(scope="session")
def named(tmp_path_factory):
    """The tinted images, in folders named by their colour, whose sorted order is not that of the channels."""
    return save_images(tmp_path_factory.mktemp("named"), TINTED, np.array(COLOURS)[CHANNELS])


@pytest.fixture
def averager(tmp_path):
    """Saves a model that gets the tinted images right, with the given metadata."""

    def save(metadata=None, shape=("n", 3, 16, 16), **fields):
        return save_graph(tmp_path / "model.onnx", shape, [channel_means()], metadata=metadata, **fields)

    return save
