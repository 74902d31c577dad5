"""Three tabs in which to pick, draw or upload an image. Each keeps its image, and the networks get the open tab's."""

import html
from pathlib import Path
from typing import Any, NamedTuple

import gradio as gr
import numpy as np
from PIL import Image

from gmulab.data.images.decoding import UnreadableImageError, decode_image, fit_image
from gmulab.play.lineup import Lineup
from gmulab.play.pad import drawing_pad, read_drawing

PICK = "Pick"
DRAW = "Draw"
UPLOAD = "Upload"


class Choice(NamedTuple):
    """An `image` and a few words on what it is. With no image, the `text` says how to give one."""

    image: np.ndarray | None
    text: str


class Sources:
    """The tabs. `choice` turns the values of their `inputs` into the image to show."""

    def __init__(self, lineup: Lineup) -> None:
        self._lineup = lineup
        self._examples = [self._fitted(Image.fromarray(image)) for image in lineup.examples.x]
        # Digits and clothes are light on black, and most other images are not.
        self._light_on_dark = bool(self._examples) and lineup.grey and bool(np.median(self._examples) < 64)
        self._open_tab = gr.Textbox(PICK if self._examples else DRAW, visible="hidden")
        picked = gr.State(0)
        uploaded = gr.State()
        with gr.Tabs():
            if self._examples:
                with self._tab(PICK):
                    self._gallery(picked)
            with self._tab(DRAW):
                pad = drawing_pad(light_on_dark=self._light_on_dark, in_colour=not lineup.grey)
            with self._tab(UPLOAD):
                self._upload_box(uploaded)
                swap = gr.Checkbox(label="Swap light and dark, as for ink on paper", visible=self._light_on_dark)
        self.inputs: list[Any] = [self._open_tab, picked, pad, uploaded, swap]

    def choice(self, tab: str, picked: int, drawing: str, uploaded: np.ndarray | None, swap: bool) -> Choice:
        if tab == PICK:
            true_class = self._lineup.classes[self._lineup.examples.y[picked]]
            return Choice(self._examples[picked], f"An example of the class “{true_class}”")
        if tab == DRAW:
            if not drawing:
                return Choice(None, "Draw on the pad to see the answers.")
            return Choice(self._fitted(read_drawing(drawing)), "Your drawing")
        if uploaded is None:
            return Choice(None, "Upload an image to see the answers.")
        return Choice(255 - uploaded if swap else uploaded, "Your image")

    def _tab(self, name: str) -> gr.Tab:
        tab = gr.Tab(name)
        # The browser records which tab is open, because the server's replies could arrive out of order.
        tab.select(None, None, self._open_tab, js=f"() => '{name}'")
        return tab

    def _gallery(self, picked: gr.State) -> None:
        def pick(event: gr.SelectData) -> int:
            return event.index

        options: dict[str, Any] = {"allow_preview": False, "show_label": False, "buttons": [], "format": "png"}
        gallery = gr.Gallery(list(self._examples), selected_index=0, height="auto", elem_classes="examples", **options)
        gallery.select(pick, None, picked, trigger_mode="always_last", show_progress="hidden")

    def _upload_box(self, uploaded: gr.State) -> None:
        height, width = self._lineup.shape[1:]
        gr.Markdown(f"Any image will do. It is stretched to {width} × {height} pixels.")
        box = gr.File(label="Image", show_label=False, height=150, elem_classes="upload")
        problem = gr.HTML(elem_classes="problem")

        # A box that holds a file takes no other, so it is emptied each time.
        def take(path: str) -> dict[Any, Any]:
            file = Path(path)
            try:
                image = self._fitted(decode_image(file, self._lineup.ranges))
            except UnreadableImageError as reason:
                message = html.escape(f"{file.name} was not used: {reason}. Try another image.")
                return {box: None, problem: f"<p>{message}</p>"}
            return {box: None, problem: "", uploaded: image}

        box.upload(take, box, [box, problem, uploaded], show_progress="minimal", show_progress_on=box)

    def _fitted(self, image: Image.Image) -> np.ndarray:
        height, width = self._lineup.shape[1:]
        return fit_image(image, (height, width), grey=self._lineup.grey)
