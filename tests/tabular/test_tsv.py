"""Long and wide rows are split into columns by different means, which must agree with a plain split."""

import numpy as np
import pyarrow as pa
import pytest

from gmulab.data.tables.tsv import split_columns


@pytest.mark.parametrize("shape", [(1, 2), (3, 40), (7, 7), (40, 3), (5, 1)])
def test_columns_are_the_rows_transposed(shape):
    cells = np.random.default_rng(0).choice(["", " ", "1.5", "é郝", '"', "a,b"], shape).tolist()
    columns = split_columns(["\t".join(row) for row in cells], shape[1])
    expected = [[cell or None for cell in column] for column in zip(*cells, strict=True)]
    assert [pa.chunked_array(chunks).to_pylist() for chunks in columns] == expected


def test_a_short_row_is_not_made_up_for_by_a_long_one():
    with pytest.raises(pa.ArrowInvalid):
        split_columns(["a\tb\tc", "d\te\tf\tg\th"], 4)
