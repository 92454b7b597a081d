"""Runs a policy while its weights stand still."""

from typing import NamedTuple

import numpy as np

from harness.collection.rollout import Floats
from harness.collection.table import ObservationTable, Rows
from harness.models.inputs import Parts
from harness.models.policy import Policy
from harness.models.state import Batch


class Look(NamedTuple):
    rows: Rows
    input_rows: Rows
    outputs: Floats
    values: Floats
    state: Batch


class Actor:
    """Puts observations into its tables. Without memory, the network runs only on new ones."""

    def __init__(self, policy: Policy, capacity: int) -> None:
        self.policy = policy
        self.table = self.inputs = ObservationTable(policy.view_spaces(), capacity)
        if policy.stack > 1:
            self.inputs = ObservationTable(policy.input_spaces(), capacity)
        self._outputs = np.zeros((capacity, policy.num_outputs), np.float32)
        self._values = np.zeros(capacity, np.float32)

    def clear(self) -> None:
        for table in {self.table, self.inputs}:
            table.clear()

    def look(self, parts: Parts, state: Batch) -> Look:
        policy, known = self.policy, self.inputs.count
        inputs, state = policy.stack_frames(parts, state)
        input_rows = self.inputs.add(inputs)
        rows = input_rows if self.table is self.inputs else self.table.add(parts)
        if policy.memory_size and len(rows):
            return Look(rows, input_rows, *policy.infer(inputs, state))
        if self.inputs.count > known:
            new = slice(known, self.inputs.count)
            self._outputs[new], self._values[new], _ = policy.infer(self.inputs.parts(new), state)
        outputs = self._outputs.take(input_rows, axis=0)
        return Look(rows, input_rows, outputs, self._values[input_rows], state)
