"""A drawing pad. Gradio's own needs a tool chosen first, reports nothing when cleared, and is too small on a phone."""

import base64
import io
from pathlib import Path

import gradio as gr
from PIL import Image

SIDE = 280


def drawing_pad(*, light_on_dark: bool, in_colour: bool) -> gr.HTML:
    """A component whose value is the drawing as a data URL, or is empty while the pad is blank."""
    paper = "#000000" if light_on_dark else "#ffffff"
    ink = "#ffffff" if light_on_dark else "#000000"
    chooser = f'<label>Colour <input type="color" value="{ink}"></label>' if in_colour else ""
    markup = f"""
        <p>Draw with a finger or the mouse. Keep to the middle, and leave a margin.</p>
        <canvas width="{SIDE}" height="{SIDE}" aria-label="Drawing pad"></canvas>
        <div class="tools"><button type="button">Clear</button>{chooser}</div>
    """
    script = Path(__file__).with_name("pad.js").read_text("utf-8")
    return gr.HTML("", html_template=markup, js_on_load=script, elem_classes="pad", paper=paper, ink=ink)


def read_drawing(value: str) -> Image.Image:
    encoded = value.removeprefix("data:image/png;base64,")
    return Image.open(io.BytesIO(base64.b64decode(encoded)), formats=["PNG"]).convert("RGB")
