import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from gmulab.data.images.decoding import UnreadableImageError, decode_image, find_ranges, fit_image
from gmulab.data.images.folder import read_images

pytestmark = pytest.mark.filterwarnings("error")
COLOUR = np.random.default_rng(0).integers(256, size=(70, 9, 3), dtype=np.uint8)
COLOUR[0, :2] = [[0], [255]]
GREY = COLOUR[..., 0]


def read(path):
    return np.asarray(decode_image(path, find_ranges([path])))


def stretched(pixels, black, white, dtype):
    values = black + pixels / 255 * (white - black)
    return (values if np.dtype(dtype).kind == "f" else np.rint(values)).astype(dtype)


@pytest.mark.parametrize("pixels", [GREY, COLOUR], ids=["grey", "colour"])
@pytest.mark.parametrize(
    ("dtype", "black", "white"),
    [
        *[("uint16", 0, white) for white in (255, 1023, 4095, 16383, 65535)],
        ("uint16", 29000, 31000),
        (">u2", 0, 4095),
        ("int16", -1024, 3071),
        ("uint32", 0, 2**32 - 1),
        *[("float32", *span) for span in [(0, 1), (0, 255), (-1, 1), (0, 3), (0, 1e-4)]],
        ("float16", 0, 1),
        ("float64", 0, 4095),
    ],
)
def test_a_deep_file_gives_the_bytes_that_it_was_made_from(tmp_path, pixels, dtype, black, white):
    deep, kind = stretched(pixels, black, white, dtype), "rgb" if pixels.ndim == 3 else "minisblack"
    tifffile.imwrite(tmp_path / "plain.tif", deep, photometric=kind)
    if pixels.ndim == 3:
        planes = np.moveaxis(deep, -1, 0)
        tifffile.imwrite(tmp_path / "planes.tif", planes, photometric=kind, planarconfig="separate", compression="lzw")
    if dtype == "uint16":
        (tmp_path / "deep.png").write_bytes(imagecodecs.png_encode(deep))
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(read(path), pixels, path.name)


def test_deep_files_are_shown_as_their_tags_ask(tmp_path):
    deep, path = stretched(GREY, 0, 4095, np.uint16), tmp_path / "image"
    tifffile.imwrite(path, deep, photometric="miniswhite", extratags=[(274, "H", 1, 6)])
    np.testing.assert_array_equal(read(path), np.rot90(255 - GREY, -1))
    path.write_bytes(imagecodecs.png_encode(np.dstack([deep, np.where(GREY > 9, 65535, 0).astype(np.uint16)])))
    np.testing.assert_array_equal(read(path)[..., 0], np.where(GREY > 9, GREY, 255))
    tifffile.imwrite(path, np.float32([[np.nan, -np.inf, 0, 0.2, 1, np.inf]]))
    assert read(path).tolist() == [[0, 0, 0, 51, 255, 255]]


def test_a_folder_shares_one_range_which_new_images_can_be_given(tmp_path):
    for name, level in [("dim", 803), ("bright", 3212)]:
        (tmp_path / name).mkdir()
        for number in range(5):
            Image.fromarray(np.uint16([[0, level]] * 2)).save(tmp_path / name / f"{number}.png")
    images = read_images(tmp_path, 2)
    assert images.x[:, 0, 1].tolist() == [200] * 5 + [50] * 5 and "4095 for white" in images.notes[1]
    again = decode_image(tmp_path / "dim/0.png", images.describe()["ranges"])
    np.testing.assert_array_equal(fit_image(again, (2, 2), grey=True), images.x[-1])
    assert "little contrast" not in str(images.notes)
    Image.fromarray(np.uint16([[0, 65535]] * 2)).save(tmp_path / "dim/hot.png")
    assert "10 of the images have little contrast" in str(read_images(tmp_path, 2).notes)


def exif(orientation, *tags):
    entries = [(274, 3, 1, bytes([orientation])), *tags]
    packed = b"".join(struct.pack("<HHI4s", *entry) for entry in entries)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(entries)) + packed + bytes(4)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize("orientation", range(10))
def test_odd_tags_do_not_stop_an_image_from_being_turned(tmp_path, suffix, orientation):
    path = tmp_path / f"photo.{suffix}"
    Image.fromarray(COLOUR).save(path, exif=exif(orientation))
    with Image.open(path) as clean:
        upright = np.asarray(ImageOps.exif_transpose(clean))
    text_for_a_number, wild_pointer, too_long = (282, 2, 3, b"72"), (34665, 4, 1, b"\xff\xff"), (305, 2, 9999, b"\x08")
    for tag in (text_for_a_number, wild_pointer, too_long):
        Image.fromarray(COLOUR).save(path, exif=exif(orientation, tag))
        np.testing.assert_array_equal(read(path), upright)


def test_tags_that_cannot_be_parsed_leave_the_image_as_it_is(tmp_path):
    Image.fromarray(COLOUR).save(tmp_path / "photo.png", exif=b"Exif\0\0nonsense")
    np.testing.assert_array_equal(read(tmp_path / "photo.png"), COLOUR)


@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize(
    ("size", "limit"),
    [((13_000, 13_000), "120 megapixels"), ((60_000, 60_000), "120 megapixels"), ((70_000, 1), "65,535 pixels")],
)
def test_an_oversize_image_is_left_out_by_its_header_alone(tmp_path, size, depth, limit):
    png = imagecodecs.png_encode(COLOUR)
    header = b"IHDR" + struct.pack(">IIB4x", *size, depth)
    (tmp_path / "huge.png").write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    with pytest.raises(UnreadableImageError, match=f"past the limit of {limit}"):
        read(tmp_path / "huge.png")


def test_tiffs_that_are_no_ordinary_picture_say_so(tmp_path):
    tifffile.imwrite(tmp_path / "bands.tif", np.zeros((8, 8, 5), "u2"), photometric="minisblack", planarconfig="contig")
    tifffile.imwrite(tmp_path / "vast.tif", shape=(10_000, 10_000, 3), dtype="f4", photometric="rgb")
    for name, reason in [("bands.tif", "has 5 channels"), ("vast.tif", "limit of 1,000 MB")]:
        with pytest.raises(UnreadableImageError, match=reason):
            read(tmp_path / name)


def test_cropping_keeps_the_proportions_and_takes_the_centre():
    image = Image.fromarray(np.arange(96, dtype=np.uint8).reshape(8, 12))
    np.testing.assert_array_equal(fit_image(image, (8, 8), grey=True, crop=1), np.asarray(image)[:, 2:10])
    np.testing.assert_array_equal(fit_image(image, (4, 2), grey=True, crop=0.5), np.asarray(image)[2:6, 5:7])
