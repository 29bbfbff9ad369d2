"""Operations on sparse rows that never compare all pairs."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from itertools import pairwise
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from storyloom.algorithms import kernels
from storyloom.runtime.workers import usable_cores

Matrix: TypeAlias = Any  # scipy.sparse.csr_array, which has no type stubs
Indices: TypeAlias = NDArray[np.signedinteger[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Key = TypeVar("Key", bound=Hashable)
_SMALLEST_SHARED_JOB, _PRODUCT_BLOCK = 5000, 5000


def arrays(matrix: Matrix) -> kernels.Csr:
    """In fixed types, so that each kernel is compiled once."""
    return (
        matrix.indptr.astype(np.int32, copy=False),
        matrix.indices.astype(np.int32, copy=False),
        matrix.data.astype(np.float32, copy=False),
    )


def in_parallel(size: int, work: Callable[[slice], object]) -> None:
    """Share a job over the cores, a slice of `range(size)` each."""
    if size < _SMALLEST_SHARED_JOB:
        work(slice(0, size))
        return
    step = -(-size // usable_cores())
    with ThreadPoolExecutor() as threads:
        list(threads.map(work, (slice(start, start + step) for start in range(0, size, step))))


def with_values(matrix: Matrix, values: NDArray[Any]) -> Matrix:
    """The same pattern, which is shared and not copied."""
    changed = copy(matrix)  # a tenth of the time that SciPy takes to check a new matrix
    changed.data = values.astype(np.float32, copy=False)
    return changed


def present(matrix: Matrix) -> Matrix:
    """Ones in place of the stored values."""
    return with_values(matrix, np.ones(matrix.nnz, np.float32))


def row_numbers(matrix: Matrix) -> Indices:
    """The row of each stored value."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def only(matrix: Matrix, keep: NDArray[np.bool_]) -> Matrix:
    """Drop the stored values that `keep` does not mark."""
    kept = np.zeros(len(keep) + 1, np.int32)
    np.cumsum(keep, out=kept[1:])
    part = copy(matrix)
    part.data, part.indices = matrix.data[keep], matrix.indices[keep]
    part.indptr = kept[matrix.indptr].astype(matrix.indices.dtype, copy=False)
    return part


def unit_rows(matrix: Matrix) -> Matrix:
    sizes = np.diff(matrix.indptr)
    filled = np.flatnonzero(sizes)
    squares = np.square(matrix.data).astype(np.float32, copy=False)
    lengths = np.sqrt(np.add.reduceat(squares, matrix.indptr[filled]))
    return with_values(matrix, matrix.data / np.repeat(np.maximum(lengths, 1e-9), sizes[filled]))


def heaviest(matrix: Matrix, count: int) -> Matrix:
    """Each row cut to its `count` largest values."""
    keep = np.zeros(matrix.nnz, np.bool_)
    ends, _, values = arrays(matrix)
    kernels.mark_heaviest(ends, values, count, keep)
    return only(matrix, keep)


def ranked_columns(matrix: Matrix, count: int) -> Iterator[list[int]]:
    """For each row, the columns of its `count` largest values above zero, largest first."""
    matrix.sort_indices()
    top = heaviest(only(matrix, matrix.data > 0), count)
    columns = top.indices[np.lexsort((-top.data, row_numbers(top)))].tolist()
    return (columns[start:end] for start, end in pairwise(top.indptr.tolist()))


def dots(left: Matrix, first: NDArray[Any], right: Matrix, second: NDArray[Any]) -> Floats:
    """The dot product of `left[first[n]]` and `right[second[n]]` for each n."""
    out = np.empty(len(first), np.float32)
    first, second = (np.ascontiguousarray(rows, np.int32) for rows in (first, second))
    matrices = arrays(left), arrays(right), left.shape[1]
    in_parallel(
        len(out), lambda part: kernels.dot_pairs(*matrices, first[part], second[part], out[part])
    )
    return out


def nearest(
    vectors: Matrix,
    days: NDArray[np.float64],
    rows: NDArray[Any],
    count: int,
    fade: NDArray[Any],
    reach: int = 150,
) -> Indices:
    """For each of `rows`, its `count` most similar rows, best first; -1 where there are fewer.

    Rows are in order of time. Each term is followed to at most `reach` rows on either side, so a
    row costs the same in any corpus. Similarity is multiplied by `fade[whole days apart]`.
    """
    out = np.full((len(rows), count), -1, np.int32)
    rows = np.ascontiguousarray(rows, np.int32)
    fixed = arrays(vectors), arrays(vectors.T.tocsr()), days, fade.astype(np.float32), reach
    in_parallel(len(rows), lambda part: kernels.find_nearest(*fixed, rows[part], out[part]))
    return out


def as_pairs(rows: NDArray[Any], neighbours: Indices) -> tuple[Indices, Indices]:
    found = neighbours >= 0
    return np.repeat(rows, found.sum(axis=1)).astype(np.int32), neighbours[found]


def incidence(rows: NDArray[Any], columns: NDArray[Any], shape: tuple[int, int]) -> Matrix:
    """Ones at the given places."""
    cells = np.sort(rows.astype(np.int64) * shape[1] + columns)
    cells = cells[np.diff(cells, prepend=-1) > 0]
    ends = cells.searchsorted(np.arange(shape[0] + 1) * shape[1]).astype(np.int32)
    parts = np.ones(len(cells), np.float32), (cells % max(shape[1], 1)).astype(np.int32), ends
    return sparse.csr_array(parts, shape=shape)


def number_each(keys: Iterable[Key]) -> tuple[list[Key], Indices]:
    """The distinct keys in order of appearance, and each given key's place among them."""
    places: dict[Key, int] = {}
    numbers = np.array([places.setdefault(key, len(places)) for key in keys], np.int32)
    return list(places), numbers


def membership(labels: NDArray[Any]) -> Matrix:
    """A row for each label from 0 up, marking its members."""
    shape = int(labels.max(initial=-1)) + 1, len(labels)
    return incidence(labels, np.arange(len(labels)), shape)


def mean_days(members: Matrix, days: Floats) -> NDArray[np.float64]:
    """The mean of each group's dated members; NaN where it has none."""
    dated = ~np.isnan(days)
    with np.errstate(invalid="ignore"):
        means: NDArray[np.float64] = (members @ np.where(dated, days, 0)) / (members @ dated)
    return means


def components(first: NDArray[Any], second: NDArray[Any], size: int) -> Indices:
    """Label the parts of the graph with these edges."""
    labels: Indices = connected_components(incidence(first, second, (size, size)), False)[1]
    return labels


def best_per_group(groups: NDArray[Any], scores: NDArray[Any]) -> NDArray[np.intp]:
    """The index of each group's highest score, the first on a tie, in order of group."""
    order = np.lexsort((-scores, groups))
    return order[np.flatnonzero(np.diff(groups[order], prepend=-1))]


def heaviest_of_product(left: Matrix, right: Matrix, count: int) -> Matrix:
    """`heaviest(left @ right, count)`, a block at a time, so that the product is never whole."""
    starts = range(0, left.shape[0], _PRODUCT_BLOCK)

    def block(start: int) -> Matrix:
        return heaviest(left[start : start + _PRODUCT_BLOCK] @ right, count)

    if left.shape[0] <= _PRODUCT_BLOCK:
        return heaviest(left @ right, count)
    with ThreadPoolExecutor(usable_cores()) as threads:
        return sparse.vstack(list(threads.map(block, starts)), format="csr")


def distinct_pairs(first: Indices, second: Indices, size: int) -> tuple[Indices, Indices]:
    """Each unordered pair once, sorted, the lower row first."""
    graph = incidence(np.minimum(first, second), np.maximum(first, second), (size, size))
    return row_numbers(graph), graph.indices
