import numpy as np
import pandas as pd
import pytest

from gmulab.data.tables.options import ReadOptions
from gmulab.data.tables.table import read_table


@pytest.fixture
def read(tmp_path):
    """Read the given bytes or text, or a table of the given columns, each repeated to 24 rows."""

    def read(content, **options):
        if isinstance(content, dict):
            columns = {"y": ["a", "b"], **content}
            frame = pd.DataFrame({name: np.resize(np.array(cells, object), 24) for name, cells in columns.items()})
            content = frame.to_csv(sep=";", index=False)
        (path := tmp_path / "table.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**{"target": "y", **options}))

    return read


@pytest.fixture
def customers():
    """A table with every kind of column. Its target is "plan"."""
    rng, n = np.random.default_rng(0), 60
    frame = pd.DataFrame(
        {
            "id": range(1, n + 1),
            "joined": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 500, n), "D"),
            "age": rng.integers(18, 80, n),
            "income": rng.normal(3000, 2500, n).round(2),
            "city": rng.choice(["Zürich", "Köln", "Paris, FR", "Oslo"], n),
            "member": rng.random(n) < 0.5,
            "note": [f"called about order {7 * row} today" for row in range(n)],
            "plan": rng.choice(["basic", "pro", "équipe"], n),
        }
    )
    frame.loc[[3, 17], "income"] = np.nan
    frame.loc[[4, 30], "city"] = None
    return frame


@pytest.fixture
def measurements():
    """A narrow table whose target, "grade", comes first and is a number. "mass" has three decimals, like 1.234."""
    rng, n = np.random.default_rng(1), 40
    frame = pd.DataFrame(
        {
            "grade": rng.integers(0, 3, n),
            "mass": rng.normal(2, 1, n).round(3),
            "count": rng.integers(500, 5000, n),
            "batch": "x",
            "shade": rng.choice(["dark", "light", "grün"], n),
        }
    )
    frame.loc[5, "mass"] = np.nan
    return frame
