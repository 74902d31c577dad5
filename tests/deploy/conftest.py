"""Finished comparisons. Their jobs run in this process, since test_compare.py covers Snakemake."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.running import compare_in_process


@pytest.fixture(scope="session")
def compare():
    def compare(data, *options):
        """The comparison's folder, and what it printed."""
        out = data.parent / "out"
        return out, compare_in_process(data, "--out", out, "--width", 8, *options)

    return compare


@pytest.fixture(scope="session")
def visits():
    """Five visits of each of 30 patients. Age and ward decide the outcome, and age and dose the cost."""
    rng, n = np.random.default_rng(0), 150
    frame = pd.DataFrame(
        {
            "patient": [f"P{number:03}" for number in np.arange(n) // 5],
            "seen": pd.Timestamp("2023-01-13") + pd.to_timedelta(np.arange(n) // 2, "D"),
            "age": rng.integers(18, 80, n),
            "dose": rng.normal(5, 2, n).round(2),
            "ward": rng.choice(["Nord", "Süd", "West, 2"], n),
            "prediction": rng.normal(size=n).round(2),
        }
    )
    frame["outcome"] = np.where(frame["ward"] == "Nord", "=well", np.where(frame["age"] > 50, "-1", "TRUE"))
    frame["cost"] = (1e6 + 300 * frame["age"] + 1000 * frame["dose"] + rng.normal(0, 100, n)).round(2)
    frame.loc[[3, 40], "dose"] = np.nan
    return frame


@pytest.fixture(scope="session")
def classified(compare, visits, tmp_path_factory):
    visits.drop(columns="cost").to_csv(data := tmp_path_factory.mktemp("classes") / "visits.csv", index=False)
    done = compare(data, "--target", "outcome", "--group", "patient", "--seeds", 2, "--epochs", 4)
    data.unlink()
    return done


@pytest.fixture(scope="session")
def regressed(compare, visits, tmp_path_factory):
    visits.drop(columns=["outcome", "patient"]).to_csv(
        data := tmp_path_factory.mktemp("amounts") / "v.csv", index=False
    )
    return compare(data, "--target", "cost", "--time", "seen", "--metric", "mae", "--seeds", 3, "--epochs", 4)


@pytest.fixture(scope="session")
def pictured(compare, tmp_path_factory):
    """Dark and light pictures, which come split."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("images") / "pictures"
    for part, count in (("train", 8), ("val", 3)):
        for label, low in (("dark", 0), ("light", 150)):
            (folder / part / label).mkdir(parents=True)
            for number in range(count):
                pixels = rng.integers(low, low + 100, (9, 9, 3), np.uint8)
                Image.fromarray(pixels).save(folder / part / label / f"{number}.png")
    return compare(folder, "--models", "cnn,gmu_cnn,normalized_cnn", "--image-size", 8, "--seeds", 2, "--epochs", 12)
