"""An exported model, fed as the manual says, agrees with `gmulab predict`."""

import shutil

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from PIL import Image

from gmulab.errors import GmulabError
from tests.running import gmulab

pytestmark = pytest.mark.xdist_group("deploy")


def exported(folder, tmp_path, model):
    gmulab("export", folder, "--out", path := tmp_path / "model.onnx", "--model", model)
    onnx.checker.check_model(path, full_check=True)
    assert b"site-packages" not in path.read_bytes()
    return onnxruntime.InferenceSession(path)


@pytest.mark.parametrize(
    ("comparison", "model"),
    [
        ("classified", "gmu_s"),
        ("classified", "xgboost"),
        ("classified", "constant"),
        ("regressed", "gmu_d"),
        ("regressed", "xgboost"),
    ],
)
def test_a_tables_model_takes_the_columns_as_they_are(request, comparison, model, visits, tmp_path):
    folder, _ = request.getfixturevalue(comparison)
    rows = visits.assign(
        ward=visits["ward"].mask(visits.index < 3, "Ost"), age=visits["age"].mask(visits.index == 5, 200)
    )
    rows.to_csv(tmp_path / "new.csv", index=False)
    gmulab("predict", folder, tmp_path / "new.csv", "--out", tmp_path / "out.parquet", "--model", model)
    expected, session = pd.read_parquet(tmp_path / "out.parquet"), exported(folder, tmp_path, model)

    feed = {
        "seen": ((rows["seen"] - pd.Timestamp("1970-01-01")).dt.days).to_numpy(float),
        "age": rows["age"].to_numpy(float),
        "dose": rows["dose"].to_numpy(float),
        "prediction (input)": rows["prediction"].to_numpy(float),
        "ward": rows["ward"].to_numpy(object),
    }
    outputs = session.run(None, {each.name: feed[each.name] for each in session.get_inputs()})
    if comparison == "regressed":
        np.testing.assert_allclose(outputs[0], expected["prediction"], rtol=0, atol=1e-4 * visits["cost"].std())
    else:
        np.testing.assert_allclose(outputs[0], expected.iloc[:, 1:], rtol=0, atol=1e-4)
        assert list(outputs[1]) == list(expected["prediction"])


def test_the_graph_takes_values_as_the_training_file_spelt_them(compare, tmp_path):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "smoker": rng.choice(["True", "False"], 120),
            "plan": rng.choice(["Basic", "basic.", " BASIC", "pro", "Pro  "], 120),
            "dose": rng.choice([1.5, 2.5, 4, -999], 120),
        }
    )
    risk = (rows["smoker"] == "True") + rows["plan"].str.contains("ro") * 2 + (rows["dose"] < 2) * 4
    rows.assign(y=risk).to_csv(tmp_path / "t.csv", index=False)
    folder, _ = compare(tmp_path / "t.csv", "--target", "y", "--missing=-999", "--seeds", 1, "--epochs", 1)
    gmulab("predict", folder, tmp_path / "t.csv", "--out", tmp_path / "out.csv", "--model", "linear")
    feed = {name: column.to_numpy(float if name == "dose" else object) for name, column in rows.items()}
    (found,) = exported(folder, tmp_path, "linear").run(["probabilities"], feed)
    np.testing.assert_allclose(found, pd.read_csv(tmp_path / "out.csv").iloc[:, 1:], atol=1e-4)


def test_an_image_model_takes_floats_from_0_to_1(pictured, tmp_path):
    pixels = np.random.default_rng(1).integers(0, 256, (8, 8, 3), np.uint8)
    pixels[:4] = 0
    Image.fromarray(pixels).save(tmp_path / "new.png")
    gmulab("predict", pictured[0], tmp_path / "new.png", "--out", tmp_path / "out.csv", "--model", "gmu_cnn")
    feed = {"images": pixels.transpose(2, 0, 1)[None].astype(np.float32) / 255}
    (found,) = exported(pictured[0], tmp_path, "gmu_cnn").run(["probabilities"], feed)
    np.testing.assert_allclose(found, pd.read_csv(tmp_path / "out.csv").iloc[:, 2:], rtol=0, atol=1e-4)


def test_a_model_that_disagrees_is_named_and_not_written(regressed, tmp_path, monkeypatch):
    def shifted(model, x):
        return model.outputs(x) + 0.01 * model.description["target"]["deviation"]

    monkeypatch.setattr("gmulab.deploy.fitted.Fitted.predict", shifted)
    with pytest.raises(GmulabError, match=r'the model "xgboost" cannot be exported: .* differs from it by 0\.01'):
        exported(regressed[0], tmp_path, "xgboost")
    assert not list(tmp_path.iterdir())


def test_the_robustness_check_knows_a_comparisons_classes(pictured, tmp_path):
    shutil.copytree(pictured[0].parent / "pictures/val/light", tmp_path / "only/light")
    options = ["--out", tmp_path / "check", "--corruption", "fog", "--severity", 1]
    assert "by the list of classes" in gmulab("robustness", pictured[0], tmp_path / "only", *options)
    assert pd.read_csv(tmp_path / "check/robustness.csv")["accuracy"][0] == 1
