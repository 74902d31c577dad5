"""Ask OpenML for one task: `python -m gmulab.data.tables.openml_client TASK FOLDER`.

This is a process of its own because the client has no time-out, and keeps its settings and cache in globals.
"""

import os
import shutil
import sys
from pathlib import Path

from gmulab.storage import write_document


def main(task_id: int, folder: Path) -> None:
    """Leave dataset.arff and task.json in `folder`."""
    # The client reads these as it is imported. It checks the md5 of an ARFF file, but not of a Parquet file.
    os.environ.update(OPENML_CACHE_DIR=str(folder / "cache"), OPENML_SKIP_PARQUET="true")
    import openml

    server = os.environ.get("GMULAB_OPENML_SERVER")
    if server:
        openml.config.server = server
    openml.config.set_retry_policy("human", 2)
    task = openml.tasks.get_task(task_id)
    if not isinstance(task, openml.OpenMLClassificationTask | openml.OpenMLRegressionTask):
        sys.exit(f"it is a task of the kind {task.task_type}, neither classification nor regression")
    dataset = openml.datasets.get_dataset(task.dataset_id, download_data=True)
    shutil.move(str(dataset.data_file), folder / "dataset.arff")
    ignored = [*(dataset.ignore_attribute or ()), dataset.row_id_attribute]
    problem = "regression" if isinstance(task, openml.OpenMLRegressionTask) else "classification"
    described = {"target": task.target_name, "problem": problem, "ignored": [name for name in ignored if name]}
    write_document(folder / "task.json", described)


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
