"""The playground on a comparison's folder."""

import shutil

import numpy as np
import pytest

from gmulab.deploy.bundle import FILE, Bundle
from gmulab.errors import GmulabError
from gmulab.play.inference import respond
from gmulab.play.lineup import of_comparison
from gmulab.play.page import page

pytestmark = pytest.mark.xdist_group("deploy")


def test_it_shows_the_fitted_networks_under_the_users_labels(pictured):
    lineup = of_comparison(pictured[0])
    assert (list(lineup.networks), lineup.classes) == (["cnn", "gmu_cnn", "normalized_cnn"], ["dark", "light"])
    assert list(lineup.examples.y[:4]) == [0, 1, 0, 1]
    wanted = Bundle.load(pictured[0]).models["gmu_cnn"].predict(lineup.examples.x[:1])[0]
    np.testing.assert_allclose(respond(lineup.networks["gmu_cnn"], lineup.examples.x[0]).probabilities, wanted, 1e-4)


def test_the_models_file_alone_gives_a_page_with_no_examples(pictured, tmp_path):
    shutil.copy(pictured[0] / FILE, tmp_path)
    tabs = [block.label for block in page([of_comparison(tmp_path)]).blocks.values() if type(block).__name__ == "Tab"]
    assert tabs == ["Your images", "Draw", "Upload", "Subspaces"]


def test_a_comparison_of_a_table_is_refused(classified):
    with pytest.raises(GmulabError, match="needs a comparison of images"):
        of_comparison(classified[0])
