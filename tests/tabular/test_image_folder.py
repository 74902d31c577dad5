import numpy as np
import pytest
from PIL import Image

from gmulab.data.image_folder import read_images
from gmulab.errors import GmulabError


@pytest.fixture
def folder(tmp_path):
    for name, base in (("dark", 10), ("très clair", 200)):
        (tmp_path / name).mkdir()
        for number in range(5):
            Image.new("L", (9, 7), base + number).save(tmp_path / name / f"{number}.png")
    return tmp_path


def test_classes_are_subfolders_and_clutter_is_reported(folder):
    for name in ("README", "dark/notes.txt", "dark/.DS_Store"):
        (folder / name).write_text("words")
    (folder / "dark/cut.png").write_bytes((folder / "dark/0.png").read_bytes()[:45])
    (folder / "void").mkdir()
    images = read_images(folder, 4)
    assert images.describe()["classes"] == {"dark": 5, "très clair": 5}
    assert set(images.dropped) == {"README", "dark/notes.txt", "dark/cut.png", "void"}
    splits = images.split(seed=0).splits
    assert (splits["train"].x.shape, splits["test"].x.shape) == ((8, 4, 4), (2, 4, 4))
    assert all(((split.x[:, 0, 0] > 100) == split.y).all() for split in splits.values())


def test_depth_transparency_colour_and_orientation(folder):
    Image.fromarray(np.full((4, 4), 257 * 100, np.uint16)).save(folder / "dark/0.png")
    Image.new("RGBA", (4, 4), (0, 0, 0, 0)).save(folder / "dark/1.png")
    Image.new("RGB", (4, 4), (255, 0, 0)).convert("P").save(folder / "dark/2.png")
    upside_down = Image.fromarray(np.repeat(np.uint8([[0], [0], [255], [255]]), 4, axis=1))
    (exif := Image.Exif())[0x0112] = 3
    upside_down.save(folder / "dark/3.png", exif=exif)
    assert read_images(folder, 4).x[:4, 0, 0].tolist() == [[100] * 3, [255] * 3, [255, 0, 0], [255] * 3]


def test_copies_are_pointed_out(folder):
    (folder / "dark/copy.png").write_bytes((folder / "dark/0.png").read_bytes())
    assert "1 of them repeat" in read_images(folder, 4).notes[-1]


def test_refusals(folder):
    with pytest.raises(GmulabError, match="--max-size"):
        read_images(folder, 512, max_size=1)
    with pytest.raises(GmulabError, match="no subfolders"):
        read_images(folder / "dark", 4)
    (folder / "dark/0.png").unlink()
    with pytest.raises(GmulabError, match=r'too small to split: "dark" \(4\)'):
        read_images(folder, 4)
    (folder / "dark").rename(folder / "train")
    (folder / "très clair").rename(folder / "test")
    with pytest.raises(GmulabError, match="splits, not classes"):
        read_images(folder, 4)
