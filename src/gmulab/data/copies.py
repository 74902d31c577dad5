"""Finding the rows, or the images, that are copies of each other.

Copies are recorded as an array with a number for each row or image, in which copies share the same number.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from PIL import Image
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

# A table with fewer distinct rows than this repeats them naturally, as one of passengers by class and sex does. Its
# equal rows are not copies.
FEWEST_DIFFERENT_ROWS = 20
# Equal rows count as coincidences if their number is at most this many times what chance would give.
COINCIDENCE = 1.2
# Images are compared at this size, where compression and resizing hardly show.
THUMBNAIL = 16
# Two images are copies if their distance is below both OF_CONTRAST times the image's own contrast, and OF_USUAL times
# the median distance between two random images.
OF_CONTRAST = 0.3
OF_USUAL = 0.08
MOST_VERSIONS = 8
SEARCHED_DIMENSIONS = 12
SEARCHED_NEIGHBOURS = 5
SAMPLE = 2000


def copies_of_rows(columns: Sequence[np.ndarray], target: np.ndarray, most_by_chance: float) -> np.ndarray:
    """Number the rows so that equal rows share a number, unless chance explains why they are equal.

    Chance here means drawing each column independently from its own values. Rows are not copies if chance would give at
    least `most_by_chance` rows with their values. If the other equal rows are about as few as chance would give, the
    table has no copies at all.
    """
    rows = len(columns[0])
    equal = np.zeros(rows, np.int64)
    log_chance = np.zeros(rows)
    for column in columns:
        codes, values = pd.factorize(column, use_na_sentinel=False)
        equal, different = pd.factorize(equal * len(values) + codes)
        if len(different) == rows:
            return np.arange(rows)
        log_chance += np.log(np.bincount(codes) / rows)[codes]
    if len(different) < FEWEST_DIFFERENT_ROWS:
        return np.arange(rows)
    # If the whole table is repeated, say ten times, only a tenth of its rows are independent draws.
    times_listed = np.gcd.reduce(pd.DataFrame({"inputs": equal, "target": target}).value_counts().to_numpy())
    by_chance = rows / times_listed * np.exp(log_chance)
    common = by_chance >= most_by_chance
    others_alike = np.bincount(equal)[equal] - 1
    if others_alike[~common].sum() <= COINCIDENCE * by_chance[~common].sum():
        return np.arange(rows)
    return pd.factorize(np.where(common, rows + np.arange(rows), equal))[0]


def copies_of_images(images: np.ndarray) -> np.ndarray:
    """Equal uint8 images are copies, and so are those that differ only as saving or resizing makes them differ."""
    equal = pd.factorize(np.array([image.tobytes() for image in images], object))[0]
    first = np.unique(equal, return_index=True)[1]
    if len(first) < 3:
        return equal
    thumbnails = np.stack([_thumbnail(images[index]) for index in first])
    near = joined(len(first), *_near_pairs(thumbnails))
    # A large cluster of nearly equal pictures suggests a fixed camera, where the small differences are what a model
    # must learn. Such pictures are not treated as copies.
    too_many = np.bincount(near)[near] > max(MOST_VERSIONS, len(first) / 20)
    return np.where(too_many, len(first) + np.arange(len(first)), near)[equal]


def with_copies_joined(groups: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Renumber `groups`, merging any two groups that hold copies of the same row."""
    codes, names = pd.factorize(groups)
    first_copy = np.unique(copies, return_index=True)[1][copies]
    return joined(len(names), codes, codes[first_copy])[codes]


def count_copies(copies: np.ndarray) -> int:
    """How many rows repeat an earlier one."""
    return len(copies) - len(np.unique(copies))


def _thumbnail(image: np.ndarray) -> np.ndarray:
    side = min(THUMBNAIL, *image.shape[:2])
    return np.asarray(Image.fromarray(image).resize((side, side), Image.Resampling.BOX)).reshape(side * side, -1)


def _near_pairs(thumbnails: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of `thumbnails` (n, pixels, channels) that are copies, as two arrays of positions."""
    flat = thumbnails.reshape(len(thumbnails), -1)
    sample = np.random.default_rng(0).permutation(len(flat))[:SAMPLE]
    sampled = flat[sample].astype(np.float32)
    usual = np.median(np.linalg.norm(sampled[1:] - sampled[:-1], axis=1))
    contrast = np.array([np.linalg.norm(each - each.mean(axis=0)) for each in thumbnails])
    allowed = np.minimum(OF_CONTRAST * contrast, OF_USUAL * usual)
    # A k-d tree is fast only in a few dimensions, so the search runs on the leading principal components. Projecting
    # can only shorten distances, so it puts no copy out of range. Candidates are then checked in all dimensions.
    axes = np.linalg.svd(sampled - sampled.mean(axis=0), full_matrices=False)[2][:SEARCHED_DIMENSIONS]
    points = np.concatenate([flat[start : start + SAMPLE] @ axes.T for start in range(0, len(flat), SAMPLE)])
    distances, found = KDTree(points).query(points, SEARCHED_NEIGHBOURS, distance_upper_bound=OF_USUAL * usual)
    left, place = np.nonzero(distances < allowed[:, None])
    right = found[left, place]
    near = [np.linalg.norm(flat[a] - flat[b].astype(float)) < allowed[a] for a, b in zip(left, right, strict=True)]
    return left[np.array(near, bool)], right[np.array(near, bool)]


def joined(count: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Label the connected components of `count` items, where each item in `left` is linked to its match in `right`."""
    links = coo_array((np.ones(len(left), bool), (left, right)), shape=(count, count))
    return connected_components(links, directed=False)[1]
