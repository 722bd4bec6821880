"""Matrices in Arrow tables, without copies."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from equiplex import storage


def to_column(matrix: NDArray[Any]) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(np.ravel(matrix), matrix.shape[1])


def to_matrix(column: pa.ChunkedArray) -> NDArray[Any]:
    rows = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return rows.flatten().to_numpy().reshape(len(rows), rows.type.list_size)  # type: ignore[no-any-return]


def write_matrix(url: str, matrix: NDArray[Any]) -> None:
    storage.write_table(url, pa.table({"row": to_column(matrix)}))


def read_matrix(url: str) -> NDArray[Any]:
    return to_matrix(storage.read_table(url)["row"])
