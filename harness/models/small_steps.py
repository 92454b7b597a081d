"""The layers of a `SmallSequential` on arrays of (features, batch), forwards and backwards.

With the batch last, a layer of any width works on eight samples at a time. So the batch is padded
to a multiple of eight, and the padding's slopes are zero.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.jit import jit
from harness.models.lanes import LANES, add_product, larger, load, spread, store, total

Values = NDArray[np.float32]
Rows = NDArray[np.int64]


class Weighted(NamedTuple):
    """A linear layer or a convolution. Window w reads the rows `sources[w]` into `targets[w]`."""

    sources: Rows
    targets: Rows
    weight: Values
    """(outputs, a window's size). Like `bias`, it shares the memory of the layer's parameter."""
    bias: Values

    def forward(self, x: Values) -> Values:
        return _weigh(x, *self)

    def backward(self, x: Values, y: Values, slopes: Values) -> Values:
        return _unweigh(slopes, self.sources, self.targets, self.weight, len(x))

    def gradients(self, x: Values, slopes: Values) -> tuple[Values, Values]:
        """By the weight, and by the bias."""
        return _gradients(x, self.sources, slopes, self.targets)


class MaxPool(NamedTuple):
    windows: Rows
    """For each row of the result, the rows that it is the largest of."""

    def forward(self, x: Values) -> Values:
        return _pool(x, self.windows)

    def backward(self, x: Values, y: Values, slopes: Values) -> Values:
        return _unpool(x, y, slopes, self.windows)


class Relu:
    def forward(self, x: Values) -> Values:
        return np.maximum(x, 0)

    def backward(self, x: Values, y: Values, slopes: Values) -> Values:
        return slopes * (y > 0)


class Tanh:
    def forward(self, x: Values) -> Values:
        return np.tanh(x)

    def backward(self, x: Values, y: Values, slopes: Values) -> Values:
        return slopes * (1 - y * y)


Step = Weighted | MaxPool | Relu | Tanh


@jit
def batch_last(samples: Values) -> Values:
    count, size = samples.shape
    values = np.zeros((size, -(-count // LANES) * LANES), np.float32)
    for row in range(size):
        for sample in range(count):
            values[row, sample] = samples[sample, row]
    return values


@jit
def _weigh(x: Values, sources: Rows, targets: Rows, weight: Values, bias: Values) -> Values:
    batch = x.shape[1]
    y = np.empty((targets.size, batch), np.float32)
    for window in range(len(targets)):
        for output in range(len(bias)):
            for lane in range(0, batch, LANES):
                store(y, targets[window, output] * batch + lane, spread(bias[output]))
    _add_products(weight, x, sources, y, targets)
    return y


@jit
def _unweigh(slopes: Values, sources: Rows, targets: Rows, weight: Values, size: int) -> Values:
    earlier = np.zeros((size, slopes.shape[1]), np.float32)
    _add_products(weight.T, slopes, targets, earlier, sources)
    return earlier


@jit(inline="always")
def _four_from(first: int, count: int) -> tuple[int, int, int, int]:
    """Four sums at a time hide the processor's latency. A short last group repeats its end."""
    last = count - 1
    return first, min(first + 1, last), min(first + 2, last), min(first + 3, last)


@jit
def _add_products(weight: Values, x: Values, sources: Rows, y: Values, targets: Rows) -> None:
    """`y[targets[w]] += weight @ x[sources[w]]` for each window w."""
    batch = x.shape[1]
    for window in range(len(sources)):
        for first in range(0, len(weight), 4):
            a, b, c, d = _four_from(first, len(weight))
            at_a, at_b = targets[window, a] * batch, targets[window, b] * batch
            at_c, at_d = targets[window, c] * batch, targets[window, d] * batch
            for lane in range(0, batch, LANES):
                sum_a, sum_b = load(y, at_a + lane), load(y, at_b + lane)
                sum_c, sum_d = load(y, at_c + lane), load(y, at_d + lane)
                for place in range(sources.shape[1]):
                    inputs = load(x, sources[window, place] * batch + lane)
                    sum_a = add_product(sum_a, spread(weight[a, place]), inputs)
                    sum_b = add_product(sum_b, spread(weight[b, place]), inputs)
                    sum_c = add_product(sum_c, spread(weight[c, place]), inputs)
                    sum_d = add_product(sum_d, spread(weight[d, place]), inputs)
                store(y, at_a + lane, sum_a)
                store(y, at_b + lane, sum_b)
                store(y, at_c + lane, sum_c)
                store(y, at_d + lane, sum_d)


@jit
def _gradients(x: Values, sources: Rows, slopes: Values, targets: Rows) -> tuple[Values, Values]:
    """The sum of `slopes[targets[w]] @ x[sources[w]].T` over the windows, and of those slopes."""
    batch, gradient = x.shape[1], np.empty((targets.shape[1], sources.shape[1]), np.float32)
    for first in range(0, len(gradient), 4):
        a, b, c, d = _four_from(first, len(gradient))
        for place in range(sources.shape[1]):
            sum_a = sum_b = sum_c = sum_d = spread(np.float32(0))
            for window in range(len(sources)):
                at = sources[window, place] * batch
                at_a, at_b = targets[window, a] * batch, targets[window, b] * batch
                at_c, at_d = targets[window, c] * batch, targets[window, d] * batch
                for lane in range(0, batch, LANES):
                    inputs = load(x, at + lane)
                    sum_a = add_product(sum_a, load(slopes, at_a + lane), inputs)
                    sum_b = add_product(sum_b, load(slopes, at_b + lane), inputs)
                    sum_c = add_product(sum_c, load(slopes, at_c + lane), inputs)
                    sum_d = add_product(sum_d, load(slopes, at_d + lane), inputs)
            gradient[a, place], gradient[b, place] = total(sum_a), total(sum_b)
            gradient[c, place], gradient[d, place] = total(sum_c), total(sum_d)
    by_bias = np.empty(len(gradient), np.float32)
    for output in range(len(gradient)):
        sums, ones = spread(np.float32(0)), spread(np.float32(1))
        for window in range(len(targets)):
            for lane in range(0, batch, LANES):
                sums = add_product(sums, load(slopes, targets[window, output] * batch + lane), ones)
        by_bias[output] = total(sums)
    return gradient, by_bias


@jit
def _pool(x: Values, windows: Rows) -> Values:
    batch = x.shape[1]
    y = np.empty((len(windows), batch), np.float32)
    for row in range(len(windows)):
        for lane in range(0, batch, LANES):
            top = load(x, windows[row, 0] * batch + lane)
            for place in range(1, windows.shape[1]):
                top = larger(top, load(x, windows[row, place] * batch + lane))
            store(y, row * batch + lane, top)
    return y


@jit
def _unpool(x: Values, y: Values, slopes: Values, windows: Rows) -> Values:
    """As in torch, the first of a window's largest inputs gets all of its slope."""
    earlier, left = np.zeros_like(x), slopes.copy()
    for row in range(len(windows)):
        for source in windows[row]:
            for sample in range(x.shape[1]):
                share = left[row, sample] * np.float32(x[source, sample] == y[row, sample])
                earlier[source, sample] += share
                left[row, sample] -= share
    return earlier
