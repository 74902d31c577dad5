"""The task that stores a model's outputs for rows that it was not trained on."""

import numpy as np

from gmulab.data.context import Context
from gmulab.deploy.fitted import Fitted
from gmulab.storage import atomic, write_document
from gmulab.training.settings import Selection


def held_out_outputs(context: Context, *, selection: Selection) -> None:
    """Apply the input "run" to the test rows of the input "data"."""
    data = context.dataset()
    test = data.splits["test"]
    outputs = Fitted.load(context.inputs["run"], selection).outputs(test.x, context.device)
    with atomic(context.folder / "outputs.npz") as partial:
        np.savez(partial, outputs=outputs, truth=test.y, rows=np.array(data.details.get("test_rows", []), int))
    write_document(context.folder / "outputs.json", {"provenance": context.provenance})
