"""Writes each view into the agent's map, and describes the map as a network's inputs."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from torch import Tensor

from harness.engine.vocabulary import MISSION_LENGTH
from harness.models.conv.cell_embedding import CodeCounts
from harness.models.devices import upload
from harness.models.encoders.words import SPARE_WORDS, Vocabulary
from harness.models.inputs import Parts
from harness.models.map import layout
from harness.models.map import tokens as fields
from harness.models.map.paths import new_paths
from harness.models.map.ragged import distinct_rows, ragged
from harness.models.map.requirements import PARTS, check_spaces, check_views
from harness.models.preprocessor import Preprocessor
from harness.models.state import Batch, padded_to

_FIRST_SIDE = 12
_QUERY_STEP = 8
"""Stored weights have a query whose width is a multiple of this."""
_INPUT_SHAPES = {
    "tokens": (fields.MAX_TOKENS, fields.TOKEN_FIELDS),
    "context": (fields.CONTEXT_FIELDS,),
    "events": (layout.EVENT_FIELDS,),
    "mission": (MISSION_LENGTH,),
}


class MapPreprocessor(Preprocessor):
    """Its state is each env's map and pose. Its tensors are the fields of a `Ragged`."""

    merges_inputs = False

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        vocabulary: Vocabulary,
        codes: CodeCounts,
        mission: bool,
        whole_view: bool,
        full_grid: bool,
    ) -> None:
        super().__init__(observation_space, action_space)
        check_spaces(observation_space, action_space, full_grid)
        self.full_grid = full_grid
        wanted = PARTS if mission else PARTS[:-1]
        self.reads = tuple(name for name in wanted if name in self.part_spaces)
        self.vocabulary, self.codes, self.whole_view = vocabulary, codes, whole_view
        self.offsets = np.cumsum([0, *fields.token_sizes(*codes)])
        self.context_offsets = np.cumsum([0, *fields.context_sizes(*codes)[:-1]], dtype=np.int32)
        self.name_offsets = self.offsets[: fields.NAMED_FIELDS + 1].copy()
        self.name_offsets[-1] += -self.name_offsets[-1] % _QUERY_STEP

    @property
    def scope(self) -> int:
        """Which of the map's cells become tokens."""
        if self.merges_inputs:
            return fields.REACHED_OBJECTS
        return fields.ALL_OBJECTS if self.whole_view else fields.LANDMARKS

    def input_spaces(self) -> dict[str, Any]:
        shapes = _INPUT_SHAPES.items()
        inputs = {name: spaces.Box(0, 255, shape, np.uint8) for name, shape in shapes}
        return inputs | ({"image": self.part_spaces["image"]} if self.whole_view else {})

    def initial_state(self, count: int) -> Batch:
        return {
            "map": np.zeros((count, _FIRST_SIDE, _FIRST_SIDE), np.int64),
            "agent": np.zeros((count, layout.AGENT_FIELDS), np.int64),
        }

    def observe(self, parts: Parts, state: Batch) -> tuple[Parts, Batch]:
        views, maps, agents = parts["image"], state["map"].copy(), state["agent"].copy()
        views, count = np.array(views, np.uint8, order="C"), len(views)
        check_views(views, self.full_grid)
        inputs = {
            name: np.zeros((count, *shape), np.uint8) for name, shape in _INPUT_SHAPES.items()
        }
        seen = views, self.full_grid, np.array(parts.get("direction", np.full(count, -1)), np.int64)
        results, env = (inputs["tokens"], inputs["context"], inputs["events"]), 0
        while env < count:
            flat, paths = maps.reshape(count, -1), new_paths(maps[0].size)
            env, side = fields.observe(
                maps, agents, *seen, self.codes, self.scope, env, flat, paths, results
            )
            if side:
                maps = padded_to(maps, (count, side + 2, side + 2))
        if "mission" in self.reads:
            inputs["mission"] = parts["mission"]
        if self.whole_view:
            inputs["image"] = views
        return inputs, state | {"map": maps, "agent": agents}

    def after_action(self, state: Batch, actions: NDArray[Any]) -> Batch:
        agents = state["agent"].copy()
        agents[:, layout.ACTION] = actions + 1
        return state | {"agent": agents}

    def tensors(self, inputs: Parts, device: torch.device) -> list[Tensor]:
        missions = np.ascontiguousarray(inputs["mission"])
        firsts, which = distinct_rows(missions.view(np.uint64))
        words = self.vocabulary.ids(missions[firsts]).astype(np.int64)
        if self.merges_inputs:
            words[words < 0] = self.vocabulary.size + words[words < 0] % SPARE_WORDS
        batch = ragged(inputs, words, which, self.codes, self.offsets, self.context_offsets)
        tensors = [torch.from_numpy(array) for array in batch]
        return tensors if device.type == "cpu" else [upload(each, device) for each in tensors]
