import gzip
import hashlib
import io
import tarfile
from pathlib import Path

import numpy as np
import pytest

from gmulab.data.context import Context
from gmulab.errors import GmulabError
from tests.running import call_task
from tests.vision import formats
from tests.vision.formats import WRITERS

DEBIAN = Path("/usr/share/datasets/fashion-mnist")
FAULTS = ["html", "cut", "cut_unannounced", "forbidden"]


@pytest.fixture
def load(sources, tmp_path):
    def load(name, mirrors=(), **keys):
        task = type(sources[name])(**sources[name].model_dump() | keys).task(name)
        context = Context(tmp_path / "out", mirrors=mirrors, downloads=tmp_path / "downloads")
        return call_task(task, context)

    return load


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_is_read_exactly_after_every_faulty_url(name, sources, publish, load):
    files, expected = WRITERS[name](sources[name])
    data = load(name, **publish(name, files, [*FAULTS, "good"]))
    assert list(data.splits) == list(expected)
    assert data.classes == {"smallnorb": 5, "cluttered_norb": 5, "cifar100": 100}.get(name, 10)
    for split, (x, y) in zip(data.splits.values(), expected.values(), strict=True):
        np.testing.assert_array_equal(split.x, x, strict=True)
        np.testing.assert_array_equal(split.y, y.astype(np.int64), strict=True)
    assert data.provenance == ({} if "train" in expected else {"source": "released"})


@pytest.mark.parametrize("name", WRITERS)
def test_a_dataset_that_cannot_be_had_says_where_each_file_goes(name, sources, publish, load, tmp_path):
    with pytest.raises(GmulabError, match=f'add "{name}" to the config key "exclude"') as error:
        load(name, **publish(name, WRITERS[name](sources[name])[0], ["html"]))
    for file in sources[name].files.values():
        place = tmp_path / "downloads" / name / file.name
        assert str(place) in str(error.value) and not place.exists()


def test_cifar10_c_is_mapped_in_place_and_no_member_is_written_out(sources, publish, load, tmp_path):
    files, _ = formats.cifar10_c(sources["cifar10_c"], **{"../stray.npy": b"x"})
    data = load("cifar10_c", **publish("cifar10_c", files))
    assert isinstance(data.splits["fog"].x.base, np.memmap) and data.details == {"severities": 5}
    assert [path.name for path in tmp_path.rglob("[!.]*") if path.is_file()] == ["CIFAR-10-C.tar"]


@pytest.mark.parametrize(
    ("name", "role", "content", "message"),
    [
        ("mnist", "test_images", gzip.compress(b"<html>"), "not an IDX file"),
        ("mnist", "test_labels", formats.idx_file(np.arange(9)), "10 images need as many"),
        ("mnist", "test_labels", gzip.compress(b"\0\0\x08\1\0\0\0\x0a\1\2"), "holds 2 values"),
        ("smallnorb", "test_labels", formats.idx_file(np.arange(5)), "not a NORB matrix"),
        ("cifar10", "archive", formats.tar({"cifar-10-batches-py/data_batch_1": b"x"}), "binary version"),
        ("cifar100", "archive", formats.tar({"cifar-100-python/train": b"x"}), "binary version"),
        ("imagenette", "archive", formats.tar({"a/b/c.png": formats.png(formats.images(9, 9))}), "train/CLASS/IMAGE"),
        ("cifar10_c", "archive", formats.tar({"CIFAR-10-C/labels.npy": "elsewhere.npy"}), "holds no file"),
        ("cifar10_c", "archive", formats.tar({"CIFAR-10-C/labels.npy": formats.npy([None])}), "Python objects"),
        ("cifar10_sample", "archive", formats.written(lambda file: np.savez(file, x_train=0)), "lacks .* x_test"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_in_the_wrong_format_is_refused(name, role, content, message, sources, publish, load):
    files = WRITERS[name](sources[name])[0] | {role: content}
    with pytest.raises(GmulabError, match=message):
        load(name, **publish(name, files))


@pytest.mark.parametrize(
    ("name", "first_labels", "mean"),
    [("mnist", [7, 2, 1, 0, 4], 0.1307), ("fashion_mnist", [9, 2, 1, 1, 6], 0.2860)],
)
def test_the_real_files_pass_their_checksums_and_namesakes_are_told_apart(name, first_labels, mean, shared, load):
    if name == "fashion_mnist" and not DEBIAN.is_dir():
        pytest.skip("Debian's dataset-fashion-mnist is not installed")
    data = load(name, mirrors=(shared / "data", DEBIAN), urls=[])
    assert data.splits["train"].x.shape == (60_000, 28, 28) and data.splits["test"].y[:5].tolist() == first_labels
    assert data.splits["train"].x.mean() / 255 == pytest.approx(mean, abs=1e-4)


def test_the_bundled_digits_split_is_balanced_and_shares_no_image(load):
    train, test = load("mnist_5k").splits.values()
    assert np.bincount(train.y).tolist() == [400] * 10 and np.bincount(test.y).tolist() == [100] * 10
    assert not {image.tobytes() for image in train.x} & {image.tobytes() for image in test.x}


def test_an_unpacked_cifar10_needs_no_archive_unless_a_file_is_damaged(sources, tmp_path):
    files, expected = formats.cifar10(None)
    with tarfile.open(fileobj=io.BytesIO(files["archive"])) as archive:
        archive.extractall(tmp_path / "mirror", filter="data")
    batches = sorted(tmp_path.rglob("*.bin"))
    checksums = {file.name: f"md5:{hashlib.md5(file.read_bytes()).hexdigest()}" for file in batches}
    task = sources["cifar10"].model_copy(update={"urls": (), "unpacked": checksums}).task("cifar10")
    context = Context(tmp_path, mirrors=(tmp_path / "mirror",), downloads=tmp_path / "downloads")
    for name, split in call_task(task, context).splits.items():
        np.testing.assert_equal((split.x, split.y), expected[name])
    batches[1].write_bytes(batches[1].read_bytes()[:3073])
    with pytest.raises(GmulabError, match=r"lacks a whole data_batch_2\.bin"):
        call_task(task, context)
