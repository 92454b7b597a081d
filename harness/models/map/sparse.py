"""Operations on a sparse matrix that is given as the `rows` and `columns` of its entries.

They let a network work on sets of any size without padding.
"""

import math

from torch import Tensor


def weighted_sums(
    weights: Tensor, table: Tensor, rows: Tensor, columns: Tensor, count: int
) -> Tensor:
    """(count, E): `result[rows[i]] += weights[i] * table[columns[i]]`."""
    terms = weights[:, None] * table.index_select(0, columns)
    return table.new_zeros(count, table.shape[1]).index_add(0, rows.long(), terms)


def row_softmax(scores: Tensor, rows: Tensor, count: int) -> Tensor:
    """The softmax over the entries of each of `count` rows."""
    tops = scores.new_full((count,), -math.inf)
    tops = tops.scatter_reduce(0, rows.long(), scores.detach(), "amax")
    powers = (scores - tops.index_select(0, rows)).exp()
    return powers / scores.new_zeros(count).index_add(0, rows, powers).index_select(0, rows)


def attend(scores: Tensor, table: Tensor, rows: Tensor, columns: Tensor, count: int) -> Tensor:
    """Each row's mean of `table`, weighted by the softmax of its scores; 0 for an empty row."""
    return weighted_sums(row_softmax(scores, rows, count), table, rows, columns, count)
