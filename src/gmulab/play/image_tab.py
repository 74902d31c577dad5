"""The tab in which the user corrupts an image and sees each network's answer."""

from html import escape
from typing import Any

import gradio as gr

from gmulab.corruptions import names
from gmulab.play.answers import answers, no_answers
from gmulab.play.corrupting import FULL_STRENGTH, corrupted
from gmulab.play.lineup import Lineup
from gmulab.play.sliders import nearest_allowed, slider
from gmulab.play.sources import Sources

CLEAN = "none"


def image_tab(blocks: gr.Blocks, lineup: Lineup) -> None:
    gr.HTML(f"<p>Choose an image and corrupt it, to see which network still knows it. {escape(lineup.origin)}</p>")
    with gr.Row():
        with gr.Column(scale=1, min_width=300):
            sources = Sources(lineup)
            kinds = [(_spoken(name), name) for name in (CLEAN, *names(lineup.suite))]
            corruption = gr.Dropdown(kinds, value=CLEAN, label="Corruption", filterable=False)
            strength = slider("Strength", 0, FULL_STRENGTH, 4, "0 is clean, and 5 the benchmark's strongest.")
        with gr.Column(scale=2, min_width=300):
            shown = gr.HTML(no_answers("Asking the networks…"), elem_classes="answers")

    def update(name: str, typed_strength: float | None, *given: Any) -> str:
        image, text = sources.choice(*given)
        if image is None:
            return no_answers(text)
        level = nearest_allowed(typed_strength, strength)
        if name == CLEAN or level == 0:
            return answers(lineup, image, f"{text}, with no corruption.")
        image = corrupted(image, lineup.suite, name, level)
        return answers(lineup, image, f"{text}, with “{_spoken(name)}” at strength {level}.")

    inputs: list[Any] = [corruption, strength, *sources.inputs]
    triggers = [blocks.load, *(each.change for each in inputs)]
    gr.on(triggers, update, inputs, shown, trigger_mode="always_last", preprocess=False, show_progress="minimal")


def _spoken(name: str) -> str:
    return name.replace("_", " ")
