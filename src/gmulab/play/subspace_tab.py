"""The tab in which the user widens a random layer until it separates two subspaces."""

from typing import Any

import gradio as gr

from gmulab.play import separating
from gmulab.play.sliders import nearest_allowed, slider


def subspace_tab(blocks: gr.Blocks) -> None:
    gr.Markdown(
        "No hyperplane can separate two subspaces, since each holds both x and −x. Here their points go through one "
        "random layer, whose units square their inputs. Widen it until a hyperplane appears. The width that this takes "
        "grows with the subspaces' rank, and hardly changes with the dimension of the space around them."
    )
    with gr.Row():
        sliders = [
            slider("Width of the layer", separating.LEAST_WIDTH, separating.MOST_WIDTH, 6),
            slider("Rank of each subspace", 1, separating.MOST_RANK, 4),
            slider("Dimension of the space", 2 * separating.MOST_RANK, 200, 32),
        ]
    trial = gr.State(0)
    again = gr.Button("Draw other subspaces and weights")
    verdict = gr.HTML("<p>Testing the layer…</p>", elem_id="verdict")
    with gr.Row():
        plots = [gr.Plot(show_label=False, format="png", min_width=300, elem_classes="plot") for _ in range(2)]

    def update(draw: int, *typed: float | None) -> list[Any]:
        width, rank, dimension = map(nearest_allowed, typed, sliders)
        seen = separating.view(dimension, rank, width, draw)
        return [f"<p>{separating.verdict(seen, width)}</p>", *separating.picture(dimension, rank, width, draw)]

    again.click(lambda number: number + 1, trial, trial)
    inputs: list[Any] = [trial, *sliders]
    gr.on(
        [blocks.load, *(each.change for each in inputs)],
        update,
        inputs,
        [verdict, *plots],
        trigger_mode="always_last",
        preprocess=False,
        show_progress="minimal",
        show_progress_on=verdict,
    )
