"""The playground's controls, and what each of them sets going."""

import html
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gradio as gr
import numpy as np
from PIL import Image, ImageOps

from gmulab.corruptions import names
from gmulab.errors import GmulabError
from gmulab.play import separating
from gmulab.play.corrupting import corrupted
from gmulab.play.inference import fitted, mosaic, respond, uploaded
from gmulab.play.lineup import Lineup

CANVAS = 280
GUESSES = 3
CSS = """
.pixels img { image-rendering: pixelated; }
.pixels .image-frame, .pixels .image-frame img { width: 100%; object-fit: contain; }
.examples .grid-wrap { min-height: 0 !important; }
.examples .grid-container { grid-template: none / repeat(auto-fill, minmax(3.4rem, 1fr)); grid-auto-rows: auto; }
.problem p { background: #fbf3c8; color: #1a1a1a; border-left: 4px solid #e69f00; padding: .5rem .8rem; }
"""


def page(lineups: Sequence[Lineup]) -> gr.Blocks:
    with gr.Blocks(title="gmulab playground", analytics_enabled=False) as blocks:
        gr.Markdown("# gmulab playground")
        for lineup in lineups:
            with gr.Tab(lineup.name):
                _images(blocks, lineup)
        with gr.Tab("Subspaces"):
            _subspaces(blocks)
    return blocks


def _images(blocks: gr.Blocks, lineup: Lineup) -> None:
    gr.Markdown(f"Choose an image and corrupt it, to see which network still knows it. {lineup.origin}")
    examples = [fitted(Image.fromarray(image), lineup) for image in lineup.examples.x]
    chosen = gr.State(examples[0] if examples else fitted(Image.new("L", (1, 1)), lineup))
    with gr.Row():
        with gr.Column(scale=3, min_width=300):
            _sources(lineup, examples, chosen)
        with gr.Column(scale=2, min_width=300):
            kinds = [(name.replace("_", " "), name) for name in names(lineup.suite)]
            corruption = gr.Dropdown(kinds, value="fog", label="Corruption", filterable=False)
            strength = gr.Slider(0, 5, 4, step=1, label="Strength", info="0 is clean, and 5 the benchmark's strongest.")
            shown = _picture("What the networks are given", "given", height=170)
    outputs: list[Any] = [shown]
    with gr.Row():
        for name in lineup.networks:
            with gr.Column(min_width=240):
                guesses = gr.Label(label=name, num_top_classes=GUESSES, elem_classes="guesses")
                outputs += [guesses, _picture(f"First layer of {name}", "maps", show_label=False)]
    gr.Markdown(
        "Under each prediction are the first units of that network's first layer, after batch norm. "
        "White is a unit's mean response to the training images, red is more and blue is less."
    )

    def update(image: np.ndarray, name: str, level: float) -> list[Any]:
        values: list[Any] = [image := corrupted(image, lineup.suite, name, round(level))]
        for network in lineup.networks.values():
            probabilities, maps = respond(network, image)
            values += [dict(zip(lineup.classes, probabilities.tolist(), strict=True)), mosaic(maps)]
        return values

    triggers = [blocks.load, chosen.change, corruption.change, strength.change]
    gr.on(triggers, update, [chosen, corruption, strength], outputs, trigger_mode="always_last", show_progress="hidden")


def _sources(lineup: Lineup, examples: Sequence[np.ndarray], chosen: gr.State) -> None:
    """The three ways to give an image, each of which puts it in `chosen`."""

    def pick(event: gr.SelectData) -> np.ndarray:
        return examples[event.index]

    # Digits and clothes are light on black, and most other images are not.
    inverted = bool(examples) and lineup.grey and bool(np.median(examples) < 64)

    def draw(drawing: dict[str, Any] | None) -> Any:
        if not drawing or (strokes := drawing["composite"]) is None:
            return gr.skip()
        paper = Image.alpha_composite(Image.new("RGBA", strokes.size, "white"), strokes).convert("RGB")
        return fitted(ImageOps.invert(paper) if inverted else paper, lineup)

    def upload(file: str | None, invert: bool) -> tuple[Any, str]:
        try:
            image = uploaded(Path(file), lineup) if file else None
        except GmulabError as error:
            return gr.skip(), f"<p>{html.escape(str(error))}</p>"
        return gr.skip() if image is None else 255 - image if invert else image, ""

    if examples:
        with gr.Tab("Pick"):
            options: dict[str, Any] = {"allow_preview": False, "show_label": False, "buttons": [], "format": "png"}
            gallery = gr.Gallery(list(examples), height="auto", elem_classes=["pixels", "examples"], **options)
            gallery.select(pick, None, chosen, show_progress="hidden")
    with gr.Tab("Draw"):
        brush = gr.Brush(CANVAS // 28, colors=["#000000"], color_mode="fixed" if lineup.grey else "defaults")
        pad = gr.Sketchpad(
            type="pil", canvas_size=(CANVAS, CANVAS), brush=brush, layers=False, label="Choose the brush, and draw"
        )
        pad.change(draw, pad, chosen, trigger_mode="always_last", show_progress="hidden")
    with gr.Tab("Upload"):
        size = f"{lineup.shape[2]} × {lineup.shape[1]} pixels"
        file = gr.File(label=f"Any image. It is stretched to {size}.", height=150, elem_classes="upload")
        invert = gr.Checkbox(label="Swap light and dark, as for ink on paper", visible=inverted)
        problem = gr.HTML(elem_classes="problem")
        # A box that holds a file takes no other, so each is moved out of it at once.
        last = gr.State()
        taken = file.upload(lambda path: (path, None), file, [last, file], show_progress="hidden")
        for event in (taken.then, invert.change):
            event(upload, [last, invert], [chosen, problem], show_progress="hidden")


def _picture(label: str, kind: str, **options: Any) -> gr.Image:
    return gr.Image(label=label, format="png", interactive=False, buttons=[], elem_classes=["pixels", kind], **options)


def _subspaces(blocks: gr.Blocks) -> None:
    gr.Markdown(
        "No hyperplane can separate two subspaces, since each holds both x and −x. Here their points go through one "
        "random layer, whose units square their inputs. Widen it until a hyperplane appears. The width that this takes "
        "grows with the subspaces' rank, and hardly changes with the dimension of the space around them."
    )
    with gr.Row():
        width = gr.Slider(2, separating.MOST_WIDTH, 6, step=1, label="Width of the layer", min_width=240)
        rank = gr.Slider(1, separating.MOST_RANK, 4, step=1, label="Rank of each subspace", min_width=240)
        dimension = gr.Slider(2 * separating.MOST_RANK, 200, 32, step=1, label="Dimension of the space", min_width=240)
    trial, again = gr.State(0), gr.Button("Draw other subspaces and weights")
    verdict = gr.Markdown(elem_id="verdict")
    with gr.Row():
        plots = [gr.Plot(show_label=False, format="png", min_width=300, elem_classes="plot") for _ in range(2)]

    def update(*values: float) -> list[Any]:
        d, r, units, draw = map(int, values)
        seen = separating.view(d, r, units, draw)
        return [separating.verdict(seen, units), *separating.picture(seen, d, r, units)]

    again.click(lambda number: number + 1, trial, trial)
    inputs: list[Any] = [dimension, rank, width, trial]
    triggers = [blocks.load, *(each.change for each in inputs)]
    gr.on(triggers, update, inputs, [verdict, *plots], trigger_mode="always_last", show_progress="hidden")
