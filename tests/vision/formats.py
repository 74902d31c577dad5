"""Small datasets, written in each publisher's format from its description."""

import gzip
import io
import struct
import tarfile
import zipfile

import numpy as np
from PIL import Image
from scipy.io import savemat


def images(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, np.uint8)


def labelled(rows, *shape, classes=10):
    return images(rows, *shape), (np.arange(rows) * 7 + 3) % classes


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def npy(array):
    return written(lambda file: np.save(file, array))


def tar(members, mode="w"):
    """`members` maps names to contents, or to text, which makes a link."""

    def write(file):
        with tarfile.open(fileobj=file, mode=mode) as archive:
            for name, content in members.items():
                info = tarfile.TarInfo(name)
                if isinstance(content, str):
                    info.type, info.linkname, content = tarfile.SYMTYPE, content, b""
                info.size = len(content)
                archive.addfile(info, io.BytesIO(content))

    return written(write)


def idx_file(array):
    return gzip.compress(
        struct.pack(f">HBB{array.ndim}i", 0, 8, array.ndim, *array.shape) + array.astype("u1").tobytes()
    )


def norb_file(array):
    magic, dtype = (507333717, "u1") if array.dtype == np.uint8 else (507333716, "<i4")
    sizes = [*array.shape, 1, 1][: max(3, array.ndim)]
    return gzip.compress(struct.pack(f"<{2 + len(sizes)}i", magic, array.ndim, *sizes) + array.astype(dtype).tobytes())


def norb_files(x, y):
    return norb_file(np.stack([x[..., 0], x[..., 1]], 1)), norb_file(y)


# Each function below takes the dataset's config entry, and returns its files by role and the splits that they hold.


def mnist(_):
    splits = {"train": labelled(12, 28, 28), "test": labelled(10, 28, 28)}
    parts = ("images", "labels")
    return {f"{s}_{part}": idx_file(a) for s in splits for part, a in zip(parts, splits[s], strict=True)}, splits


def cifar10(_):
    def records(x, y):
        return b"".join(bytes([b]) + b"".join(a[..., c].tobytes() for c in range(3)) for a, b in zip(x, y, strict=True))

    (x, y), test = labelled(15, 32, 32, 3), labelled(10, 32, 32, 3)
    members = {f"data_batch_{i + 1}.bin": records(x[3 * i :][:3], y[3 * i :][:3]) for i in (3, 0, 4, 2, 1)}
    members |= {"test_batch.bin": records(*test), "readme.html": b"<html>"}
    archive = tar({f"cifar-10-batches-bin/{name}": content for name, content in members.items()}, "w:gz")
    return {"archive": archive}, {"train": (x, y), "test": test}


def cifar100(_):
    def records(x, y):
        planes = (b"".join(image[..., colour].tobytes() for colour in range(3)) for image in x)
        return b"".join(bytes([label // 5, label]) + image for label, image in zip(y, planes, strict=True))

    splits = {"train": labelled(15, 32, 32, 3, classes=100), "test": labelled(10, 32, 32, 3, classes=100)}
    members = {f"{name}.bin": records(*splits[name]) for name in ("test", "train")}
    members["fine_label_names.txt"] = b"apple"
    return {"archive": tar({f"cifar-100-binary/{name}": content for name, content in members.items()}, "w:gz")}, splits


def png(pixels):
    return written(lambda file: Image.fromarray(pixels).save(file, "PNG"))


def imagenette(_):
    """Its pictures are wider than they are high, and already as high as they are to be, so only their sides go."""
    members = {"imagenette2-160/noisy_imagenette.csv": b"path", "imagenette2-160/train/n0/._a.JPEG": b"junk"}
    splits = {}
    for split, folder, rows in (("train", "train", 20), ("test", "val", 10)):
        x = images(rows, 128, 160, 3)
        y = np.arange(rows) * 10 // rows
        x[0] = x[0, ..., :1]
        for index in reversed(range(rows)):
            pixels = x[index] if index else x[0, ..., 0]
            members[f"imagenette2-160/{folder}/n{y[index]}/{index:02}.JPEG"] = png(pixels)
        splits[split] = (x[:, :, 16:144], y)
    return {"archive": tar(members, "w:gz")}, splits


def svhn(_):
    def mat(x, y):
        return written(
            lambda file: savemat(file, {"X": np.stack(list(x), -1), "y": np.uint8(y + 10 * (y == 0))[:, None]})
        )

    splits = {"train": labelled(12, 32, 32, 3), "test": labelled(10, 32, 32, 3)}
    return {name: mat(*split) for name, split in splits.items()}, splits


def smallnorb(_):
    splits = {"train": labelled(6, 96, 96, 2, classes=5), "test": labelled(5, 96, 96, 2, classes=5)}
    parts = ("images", "labels")
    return {f"{s}_{part}": f for s in splits for part, f in zip(parts, norb_files(*splits[s]), strict=True)}, splits


def cifar10_sample(_):
    splits = {"train": labelled(12, 32, 32, 3), "test": labelled(10, 32, 32, 3)}
    arrays = {f"{part}_{s}": array for s in splits for part, array in zip("xy", splits[s], strict=True)}
    return {"archive": written(lambda file: np.savez(file, **arrays))}, splits


def mnist_c(source):
    x, y = labelled(10, 28, 28)
    splits = {name: (x + np.uint8(index), y) for index, name in enumerate(source.corruptions)}

    def write(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, split in splits.items():
                for part, array in (("test_images", split[0][..., None]), ("test_labels", y), ("train_labels", y[:3])):
                    archive.writestr(f"mnist_c/{name}/{part}.npy", npy(array))

    return {"archive": written(write)}, splits


def cifar10_c(source, **further):
    x, y = images(50, 32, 32, 3), np.tile(labelled(10)[1], 5)
    splits = {name: (x + np.uint8(index), y) for index, name in enumerate(source.corruptions)}
    members = {f"CIFAR-10-C/{name}.npy": npy(split[0]) for name, split in splits.items()}
    return {"archive": tar({**members, "CIFAR-10-C/labels.npy": npy(np.uint8(y)), **further})}, splits


def cluttered_norb(_):
    x, y = labelled(12, 108, 108, 2, classes=6)
    files = [*norb_files(x[:7], y[:7]), *norb_files(x[7:], y[7:])]
    roles = ("images_1", "labels_1", "images_2", "labels_2")
    return dict(zip(roles, files, strict=True)), {"clutter": (x[y < 5], y[y < 5])}


WRITERS = {"fashion_mnist": mnist} | {
    writer.__name__: writer
    for writer in (
        mnist,
        cifar10,
        cifar100,
        imagenette,
        svhn,
        smallnorb,
        cifar10_sample,
        mnist_c,
        cifar10_c,
        cluttered_norb,
    )
}
