"""Returns and advantages. Arrays are (T, N): time first, then envs."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Flags = NDArray[np.bool_]


def discounted_sums(terms: Floats, discounts: Floats) -> Floats:
    """`S[t] = terms[t] + discounts[t] * S[t + 1]`, with nothing after the last step."""
    sums = np.array(terms, np.float64)
    for step in reversed(range(len(sums) - 1)):
        sums[step] += discounts[step] * sums[step + 1]
    return sums


def generalized_advantages(
    rewards: Floats,
    values: Floats,
    next_values: Floats,
    terminated: Flags,
    truncated: Flags,
    gamma: float,
    gae_lambda: float,
) -> Floats:
    """GAE: `A[t] = d[t] + gamma * lambda * A[t + 1]`, with `d = r + gamma * V(next) - V`.

    A terminated step has no `V(next)`, even if it is truncated too. The sum stops at either end.
    """
    errors = rewards + gamma * np.where(terminated, 0, next_values) - values
    return discounted_sums(errors, gamma * gae_lambda * ~(terminated | truncated))


def running_totals(terms: Floats, ended: Flags, carried: Floats) -> tuple[Floats, Floats]:
    """Each episode's sum so far at every step, from the sums `carried` in; and those left."""
    totals = np.array(terms, np.float64)
    for step in range(len(totals)):
        totals[step] += carried
        carried = np.where(ended[step], 0, totals[step])
    return totals, carried
