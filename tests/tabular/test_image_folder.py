import os

import numpy as np
import pytest
from PIL import Image
from skimage import data

from gmulab.data import listing
from gmulab.data.checksum import checksum
from gmulab.data.images.folder import read_images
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


def save_with_copies(folder, copies_in):
    """Patches of a photograph, each saved as it is, again, as a JPEG and at another size. Returns their order."""
    patches = data.astronaut()[:384].reshape(6, 64, 8, 64, 3).swapaxes(1, 2).reshape(48, 64, 64, 3)
    for number, patch in enumerate(patches):
        image = Image.fromarray(patch)
        for place, name, copy in (
            (folder, "a.png", image),
            (copies_in, "b.png", image),
            (copies_in, "c.jpg", image),
            (copies_in, "d.png", image.resize((96, 96))),
        ):
            (place / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
            copy.save(place / "ab"[number % 2] / f"{number:02}{name}", quality=90)
    return [number for label in (0, 1) for number in range(label, 48, 2)]


def test_copies_of_an_image_stay_on_one_side(tmp_path):
    original = np.repeat(save_with_copies(tmp_path, tmp_path), 4)
    images = read_images(tmp_path, 32)
    for seed in range(5):
        train, test = images.rows(seed).values()
        assert len(test) >= 32 and not set(original[train]) & set(original[test])


def test_pictures_from_a_fixed_camera_are_not_copies(tmp_path):
    rng = np.random.default_rng(0)
    for name, scene in (("cup", data.coffee()), ("cat", data.chelsea())):
        (tmp_path / name).mkdir()
        for number in range(20):
            pixels = np.clip(scene[:256:8, :256:8] + rng.normal(size=(32, 32, 3)), 0, 255)
            Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / name / f"{number}.png")
    assert list(np.bincount(read_images(tmp_path, 32).split(0).splits["test"].y)) == [4, 4]


def test_a_folders_own_test_images_are_not_scored_if_they_were_trained_on(tmp_path):
    save_with_copies(tmp_path / "train", tmp_path / "test")
    with pytest.raises(GmulabError, match="each is a copy"):
        read_images(tmp_path, 32).rows(0)
    Image.fromarray(data.coffee()).save(tmp_path / "test/a/new.png")
    assert list(map(len, read_images(tmp_path, 32).rows(0).values())) == [48, 1]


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


def test_a_refusal_says_why_images_were_left_out(folder):
    for number in range(5):
        (folder / f"dark/{number}.png").write_bytes(b"" if number else b"words")
    with pytest.raises(GmulabError, match=r"(?s)one class.*dark/1.png and 3 more: an empty file.*0.png: not an image"):
        read_images(folder, 4)


@pytest.fixture
def linked(folder, tmp_path_factory):
    """`folder`, with a link to another disk's two images, and every kind of link that must not be followed."""
    disk = tmp_path_factory.mktemp("disk")
    (disk / "batch/deeper").mkdir(parents=True)
    for name, level in [("batch/a.png", 50), ("batch/deeper/b.png", 60), ("outside.png", 70)]:
        Image.new("L", (9, 7), level).save(disk / name)
    links = {"batch": disk / "batch", "batch/deeper/up": disk, "batch/home": folder, "copy": disk / "batch"}
    links |= {"above": "../..", "here": ".", "itself": "itself", "nowhere": "gone", "other": "../très clair"}
    for name, target in links.items():
        (folder / "dark" / name).symlink_to(target)
    os.mkfifo(folder / "dark/pipe.png")
    return folder


def test_linked_folders_are_read_once_and_the_other_links_are_explained(linked):
    images = read_images(linked, 4)
    assert images.x[images.labels == "dark", 0, 0].tolist() == [10, 11, 12, 13, 14, 50, 60]
    assert images.describe()["classes"]["très clair"] == 5
    assert {name.removeprefix("dark/"): reason for name, reason in images.dropped.items()} == {
        **dict.fromkeys(["above", "here", "batch/home", "batch/deeper/up"], "a link to a folder that contains it"),
        **dict.fromkeys(["itself", "nowhere"], "a broken link"),
        "copy": "the same folder as dark/batch",
        "other": "the same folder as très clair",
        "pipe.png": "not a regular file",
    }


def test_the_checksum_changes_exactly_when_the_images_do(linked):
    (linked / "dark/__MACOSX").mkdir()
    places = ["0.png", "batch/deeper/b.png", "batch/new.png", "batch/../outside.png", "Thumbs.db", "__MACOSX/0.png"]
    changed = []
    for level, name in enumerate(places, 100):
        before, pixels = checksum(linked), read_images(linked, 4).x
        Image.new("L", (9, 7), level).save(linked / "dark" / name, "PNG")
        changed.append((checksum(linked) != before, not np.array_equal(read_images(linked, 4).x, pixels)))
    assert changed == [(True, True)] * 3 + [(False, False)] * 3


def test_files_come_in_the_order_of_a_sorted_walk_which_stored_splits_rely_on(tmp_path):
    walk = ["z", "a/b", "a/z", "a/c/a", "a/c/d/a", "a/c d/a", "a b/a", "a-b/a"]
    for name in walk:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert listing.list_files(tmp_path).files == walk


def test_too_many_files_are_refused_by_the_reader_and_the_checksum(folder, monkeypatch):
    monkeypatch.setattr(listing, "MOST_ENTRIES", 12)
    assert len(read_images(folder, 4).x) == 10
    (folder / "dark/more.png").touch()
    for read in (checksum, lambda path: read_images(path, 4)):
        with pytest.raises(GmulabError, match="past the limit of 12 files"):
            read(folder)
