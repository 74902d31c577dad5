"""Sliders of whole numbers, whose boxes may be read while the user is still typing."""

import gradio as gr


def slider(label: str, least: int, most: int, value: int, info: str | None = None) -> gr.Slider:
    return gr.Slider(least, most, value, step=1, label=label, info=info, min_width=240, buttons=[])


def nearest_allowed(typed: float | None, control: gr.Slider) -> int:
    """The value that the box will settle on when the user leaves it.

    Each keystroke is an event, so the box may be empty, or hold 1 while the user is typing 15. Gradio raises an error
    for those values, so an event that reads a slider sets `preprocess=False` and calls this.
    """
    if typed is None:
        return round(control.minimum)
    return round(min(max(typed, control.minimum), control.maximum))
