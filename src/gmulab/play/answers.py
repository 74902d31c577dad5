"""The HTML that shows an image and each network's answer. Class names are the user's own text, and are escaped."""

import base64
import io
from collections.abc import Sequence
from html import escape

import matplotlib as mpl
import numpy as np
from PIL import Image

from gmulab.models.roles import label, role
from gmulab.play.inference import Response, respond
from gmulab.play.lineup import Lineup

GUESSES = 3
ROWS = 2
COLUMNS = 4
# Batch norm's outputs have a deviation near 1 on clean images. One fixed scale shows when a corruption shifts them.
COLOUR_LIMIT = 3.0
ROLES = {
    "baseline": "An ordinary network, whose first layer is a convolution.",
    "gmu": "Its first layer has GMUs, which fire by a patch's distance to a learned subspace.",
    "control": "A convolution that gets the GMU's normalised patches and faint noise. It shows what those do alone.",
    "candidate": "Another design, to compare with the rest.",
}
LEGEND = (
    "Under each answer are the first units of that network's first layer, after batch norm. "
    "White is a unit's mean response to the training images, red is more and blue is less."
)


def answers(lineup: Lineup, image: np.ndarray, caption: str) -> str:
    cards = [_card(model, respond(network, image), lineup.classes) for model, network in lineup.networks.items()]
    return (
        f'<figure class="given">{_picture(image, "What the networks are given")}'
        f"<figcaption><b>What the networks are given</b><br>{escape(caption)}</figcaption></figure>"
        f'<div class="cards">{"".join(cards)}</div><p>{LEGEND}</p>'
    )


def no_answers(reason: str) -> str:
    return f'<p class="empty">{escape(reason)}</p>'


def mosaic(maps: np.ndarray) -> np.ndarray:
    """The first few `maps` (units, H, W) as one RGB picture, with a white line between them."""
    colours = mpl.colormaps["RdBu_r"](np.atleast_3d(maps)[: ROWS * COLUMNS] / (2 * COLOUR_LIMIT) + 0.5, bytes=True)
    tiles = np.pad(colours[..., :3], [(0, ROWS * COLUMNS - len(colours)), (1, 1), (1, 1), (0, 0)], constant_values=255)
    return np.vstack([np.hstack(list(row)) for row in np.split(tiles, ROWS)])


def _card(model: str, response: Response, classes: Sequence[str]) -> str:
    likeliest = np.argsort(-response.probabilities, kind="stable")[:GUESSES]
    guesses = "".join(_guess(classes[index], response.probabilities[index]) for index in likeliest)
    maps = _picture(mosaic(response.maps), f"The first layer of {label(model)}")
    return (
        f'<section class="card"><h3>{escape(label(model))}</h3><p class="role">{ROLES[role(model)]}</p>'
        f'<div class="guesses">{guesses}</div><div class="maps">{maps}</div></section>'
    )


def _guess(name: str, probability: float) -> str:
    return (
        f'<div class="guess" style="background-size: {probability:.0%} 4px">'
        f'<span class="name">{escape(str(name))}</span><span class="share">{probability:.0%}</span></div>'
    )


def _picture(pixels: np.ndarray, description: str) -> str:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    encoded = base64.b64encode(file.getvalue()).decode()
    return f'<img src="data:image/png;base64,{encoded}" alt="{escape(description)}">'
