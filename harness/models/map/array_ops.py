"""Compiled operations on contiguous float32 arrays, each with what its gradient needs."""

import numpy as np
from numpy.typing import NDArray

from harness.jit import jit
from harness.models.kernels.lanes import add_to, lanes_of, store, sum_of
from harness.models.patches.matrices import multiply, transpose
from harness.models.patches.steps import LANES, Floats, broadcast, counting_to, load

Indices = NDArray[np.int32]

NARROW = 8
load_narrow, broadcast_narrow = lanes_of(NARROW)
LOWEST_SCORE = np.float32(-30)
"""Below the highest. It keeps the weights and their gradients out of the slow denormal range."""


@jit
def product(left: Floats, right: Floats, flips_left: bool, flips_right: bool) -> Floats:
    """`left @ right`, of which either may first be transposed. It must be `LANES` wide or more."""
    height, depth = left.shape[::-1] if flips_left else left.shape
    width = right.shape[0] if flips_right else right.shape[1]
    rows, columns, order = counting_to(height), counting_to(depth), counting_to(depth + LANES)
    starts = columns if flips_left else rows
    for index in range(len(starts)):
        starts[index] *= left.shape[1]
    result = np.empty((height, width), np.float32)
    panel, values = np.empty((depth, LANES), np.float32), np.empty((height, LANES), np.float32)
    for start in range(0, width, LANES):
        lane = min(start, width - LANES)  # The last panel may overlap the one before it.
        if flips_right:
            transpose(right[lane:], order[:LANES], panel, order[:depth])
        else:
            for row in range(depth):
                store(panel, row * LANES, load(right, row * width + lane))
        multiply(left, rows, columns, panel, values)
        for row in range(height):
            store(result, row * width + lane, load(values, row * LANES))
    return result


def dense(x: Floats, weight: Floats, bias: Floats) -> Floats:
    result = product(x, weight, False, True)
    result += bias
    return result


def dense_gradients(upstream: Floats, x: Floats, weight: Floats) -> tuple[Floats, Floats, Floats]:
    """By the input, the weight and the bias."""
    by_weight = product(upstream, x, True, False)
    return product(upstream, weight, False, False), by_weight, upstream.sum(0)


@jit
def gather(table: Floats, indices: Indices) -> Floats:
    """`table[indices].sum(1)`, for a width that is a multiple of `LANES`."""
    width = table.shape[1]
    sums = np.empty((len(indices), width), np.float32)
    for item in range(len(indices)):
        for lane in range(0, width, LANES):
            total = broadcast(0)
            for position in range(indices.shape[1]):
                total = total + load(table, indices[item, position] * width + lane)
            store(sums, item * width + lane, total)
    return sums


@jit
def scatter(rows: Floats, indices: Indices, count: int) -> Floats:
    """The gradient of `gather` by a table of `count` rows."""
    width = rows.shape[1]
    table = np.zeros((count, width), np.float32)
    for item in range(len(indices)):
        for lane in range(0, width, LANES):
            lanes = load(rows, item * width + lane)
            for position in range(indices.shape[1]):
                add_to(table, indices[item, position] * width + lane, lanes)
    return table


@jit
def attend(
    scores: Floats, table: Floats, rows: Indices, columns: Indices, count: int
) -> tuple[Floats, Floats]:
    """The result of `sparse.attend`, and the weights."""
    tops, totals = np.full(count, -np.inf, np.float32), np.zeros(count, np.float32)
    width, weights = table.shape[1], np.empty(len(scores), np.float32)
    means = np.zeros((count, width), np.float32)
    for entry, row in enumerate(rows):
        tops[row] = max(tops[row], scores[entry])
    for entry, row in enumerate(rows):
        weights[entry] = np.exp(max(scores[entry] - tops[row], LOWEST_SCORE))
        totals[row] += weights[entry]
    for entry, row in enumerate(rows):
        weights[entry] /= totals[row]
        for lane in range(0, width, NARROW):
            lanes = load_narrow(table, columns[entry] * width + lane)
            add_to(means, row * width + lane, lanes * broadcast_narrow(weights[entry]))
    return means, weights


@jit
def attend_gradients(
    upstream: Floats, weights: Floats, table: Floats, rows: Indices, columns: Indices
) -> tuple[Floats, Floats]:
    """By the scores and the table."""
    width, by_table = table.shape[1], np.zeros(table.shape, np.float32)
    by_scores, means = np.zeros(len(rows), np.float32), np.zeros(len(upstream), np.float32)
    for entry, row in enumerate(rows):
        for lane in range(0, width, NARROW):
            lanes, at = load_narrow(upstream, row * width + lane), columns[entry] * width + lane
            by_scores[entry] += sum_of(lanes * load_narrow(table, at))
            add_to(by_table, at, lanes * broadcast_narrow(weights[entry]))
        means[row] += by_scores[entry] * weights[entry]
    for entry, row in enumerate(rows):
        by_scores[entry] = weights[entry] * (by_scores[entry] - means[row])
    return by_scores, by_table
