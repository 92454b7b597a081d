"""Runs a policy while its weights stand still."""

import numpy as np

from harness.collection.rollout import Floats
from harness.collection.table import ObservationTable, Rows
from harness.models.inputs import Parts
from harness.models.policy import Policy


class Actor:
    """Puts observations into its table, and runs the network on those that are new to it."""

    def __init__(self, policy: Policy, capacity: int) -> None:
        self.policy = policy
        read_spaces = {name: policy.part_spaces[name] for name in policy.reads}
        self.table = ObservationTable(read_spaces, capacity)
        self._outputs = np.zeros((capacity, policy.num_outputs), np.float32)
        self._values = np.zeros(capacity, np.float32)

    def look(self, parts: Parts) -> tuple[Rows, Floats, Floats]:
        """The rows of a batch of observations, and the policy's outputs and values for them."""
        known = self.table.count
        rows = self.table.add(parts)
        if self.table.count > known:
            new = slice(known, self.table.count)
            self._outputs[new], self._values[new], _ = self.policy.step(self.table.parts(new))
        return rows, self._outputs.take(rows, axis=0), self._values[rows]
