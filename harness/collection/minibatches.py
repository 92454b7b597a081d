"""Runs a policy again, with gradients, on pieces of a rollout."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from harness.collection.rollout import Rollout
from harness.collection.table import ObservationTable, Rows
from harness.models.policy import Policy


class Minibatch(NamedTuple):
    """Some steps of a rollout, and what the policy now makes of them."""

    steps: NDArray[np.int64]
    """Each step's place in the rollout's flattened (T, N) arrays."""
    outputs: Tensor
    values: Tensor

    def take(self, array: NDArray[Any]) -> Tensor:
        """These steps' entries of a (T, N, ...) array, on the policy's device."""
        entries = torch.from_numpy(array.reshape(-1, *array.shape[2:]).take(self.steps, axis=0))
        dtype = self.values.dtype if entries.is_floating_point() else None
        return entries.to(self.values.device, dtype)


def minibatches(
    policy: Policy, rollout: Rollout, size: int, rng: np.random.Generator, bundle: int = 1
) -> Iterator[Minibatch]:
    """Every step once, at random, in pieces of at most `size`. Each piece is run when asked for.

    Steps with the same observation are dealt out `bundle` at a time, which saves network passes.
    """
    rows = rollout.rows[:-1].ravel()
    order = rng.permutation(len(rows))
    if bundle > 1:
        order = order[rows[order].argsort(kind="stable")]
        places = rng.permutation(-(-len(rows) // bundle))[:, None] * bundle + np.arange(bundle)
        order = order[places[places < len(rows)]]
    for steps in np.array_split(order, -(-len(rows) // size)):
        yield Minibatch(steps, *run_on_rows(policy, rollout.table, rows[steps]))


def run_on_rows(policy: Policy, table: ObservationTable, rows: Rows) -> tuple[Tensor, Tensor]:
    """The policy's outputs and values for `rows`, from one pass over each distinct one."""
    distinct, places = np.unique(rows, return_inverse=True)
    outputs, values = policy(*policy.tensors(table.parts(distinct)))
    index = torch.from_numpy(places).to(outputs.device)
    return outputs.index_select(0, index), values.index_select(0, index)
