"""The playground's page: a tab for each set of networks, and one for subspaces."""

from collections.abc import Sequence

import gradio as gr

from gmulab.play.image_tab import image_tab
from gmulab.play.lineup import Lineup
from gmulab.play.subspace_tab import subspace_tab


def page(lineups: Sequence[Lineup]) -> gr.Blocks:
    with gr.Blocks(title="gmulab playground", analytics_enabled=False) as blocks:
        gr.Markdown("# gmulab playground")
        for lineup in lineups:
            with gr.Tab(lineup.name):
                image_tab(blocks, lineup)
        with gr.Tab("Subspaces"):
            subspace_tab(blocks)
    return blocks
