"""Short columns that start alike are parsed as one. What follows in one of them must not affect another."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmulab.data.tables import columns
from gmulab.data.tables.cells import Cells
from gmulab.data.tables.options import ReadOptions
from gmulab.errors import GmulabError

STARTS = [["1", "2"], ["1.5", "2.25"], ["1.234", "2.345"], ["1,234", "2,345"], ["1,5", "NA"], ["2024-01-02", None]]
ENDS = ["7", "7.5", "7,5", "7.125", "7,125", "-", "none", " 8 ", None, "word", "2024-03-04", "2024-03-04T01:02Z"]


def parsed(table, batch_cells):
    arrays = {f"x{i}": pa.chunked_array([start * 10 + [end]], pa.string()) for i, (start, end) in enumerate(table)}
    parser = columns.ColumnParser(Cells(arrays, pd.RangeIndex(21), []), ReadOptions())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(columns, "BATCH_CELLS", batch_cells)
        try:
            found = list(map(parser.resolve, parser.parse_all(dict.fromkeys(arrays))))
        except GmulabError as error:
            return str(error)
    return [(c.name, c.kind, c.style, c.categories, c.remarks, c.data.tobytes()) for c in found]


@given(st.lists(st.tuples(st.sampled_from(STARTS), st.sampled_from(ENDS)), min_size=2, max_size=6))
def test_together_is_as_one_by_one(table):
    assert parsed(table, 1000) == parsed(table, 50) == parsed(table, 0)


def test_a_late_fraction_settles_only_its_own_column(read):
    table = {"a": ["1.234"] * 23 + ["1.5"], "b": ["1.234", "2.345"], "c": ["1.234", "3.456"]}
    a, b, _ = read(table, decimal="comma").columns
    assert np.unique(a.data).tolist() == [1.234, 1.5]
    assert np.unique(b.data).tolist() == [1234, 2345]
