"""A policy that builds a map from its own views, and attends over the objects on it."""

import math
from typing import Annotated, Any, Literal

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from pydantic import Field
from torch import Tensor, nn

from harness.models.conv.cell_embedding import MINIGRID_CODES
from harness.models.conv.policy import CellCodes, Names, Widths
from harness.models.encoders.fixed_vectors import unknown_code_vectors
from harness.models.encoders.words import Vocabulary
from harness.models.inputs import Parts
from harness.models.kernels.gather_sum import sum_rows
from harness.models.kernels.lanes import fits_lanes
from harness.models.kernels.tracing import has_hooks, refuse_tracing
from harness.models.layers import Dense
from harness.models.map import compiled, layout
from harness.models.map import tokens as fields
from harness.models.map.compiled import ROLE
from harness.models.map.fields import FieldEmbedding, ViewEmbedding
from harness.models.map.paths import new_paths
from harness.models.map.phrases import PhraseEncoder
from harness.models.map.preprocessor import MapPreprocessor
from harness.models.map.ragged import Ragged
from harness.models.map.sparse import attend, row_softmax, weighted_sums
from harness.models.map.token_kernels import STATUS
from harness.models.policy import Policy
from harness.models.size_limits import check_network_size
from harness.models.state import Batch

_NO_VIEW = torch.zeros(1)


class MapPolicy(Policy):
    """Builds a map from its own views and actions, and attends over the objects on it.

    docs/guide/policies.md says what is built in.
    """

    preprocessor: MapPreprocessor
    unknown: Tensor

    def __init__(
        self,
        observation_space: spaces.Space | None = None,
        action_space: spaces.Space | None = None,
        width: Annotated[int, Field(ge=8, le=512)] = 32,
        heads: Annotated[int, Field(ge=1, le=16)] = 4,
        hidden: Widths = (96, 64),
        words: Names = "auto",
        cell_codes: CellCodes = "auto",
        mission: bool = True,
        whole_view: Literal["auto"] | bool = "auto",
        full_grid: Literal["auto"] | bool = "auto",
    ) -> None:
        super().__init__(observation_space, action_space)
        codes: Any = MINIGRID_CODES if cell_codes == "auto" else tuple(cell_codes)
        vocabulary = Vocabulary(() if words == "auto" else words)
        self.preprocessor = MapPreprocessor(
            self.observation_space,
            self.action_space,
            vocabulary,
            codes,
            mission,
            whole_view is True,
            full_grid is True,
        )
        cells = math.prod(self.part_spaces["image"].shape[:2])
        check_network_size(cells * sum(codes) * width, cells)
        sizes = fields.token_sizes(*codes)
        self.phrase_widths = [int(self.preprocessor.name_offsets[-1]), ROLE, 1]
        self.phrases = PhraseEncoder(vocabulary.size, sum(self.phrase_widths))
        self.token, self.status = FieldEmbedding(sizes, width), FieldEmbedding(sizes, STATUS)
        self.context = FieldEmbedding(fields.context_sizes(*codes), width)
        self.progress = Dense(ROLE + 3 * STATUS, 2 * ROLE)
        self.role = Dense(2 * ROLE, width, gain=0.5)
        self.situation = Dense(width + 2 * ROLE, width, gain=0.5)
        self.heads, self.attention = heads, Dense(width, heads)
        widths = [(heads + 1) * width + 2 * ROLE, *hidden]
        self.hidden = nn.ModuleList(Dense(a, b) for a, b in zip(widths, hidden, strict=False))
        self.actor = Dense(widths[-1], self.num_outputs, gain=0.01)
        self.critic = Dense(widths[-1], 1, gain=0.01)
        self.view = ViewEmbedding(cells, codes, width) if whole_view is True else None
        self.register_buffer("unknown", unknown_code_vectors(codes, width), persistent=False)

    @property
    def device(self) -> torch.device:
        return self.unknown.device

    def forward(self, *tensors: Tensor) -> tuple[Tensor, Tensor]:
        refuse_tracing(self)
        batch = Ragged(*tensors)
        layers = [self._modules[name] for name in compiled.LAYERS]
        table, has_known_codes = self.token.weight, self.merges_inputs or not batch.unknown.numel()
        if fits_lanes(table, table.shape[0]) and has_known_codes and not has_hooks(*layers):
            view = _NO_VIEW if self.view is None else self.view(batch.view)
            x = compiled.summarize(Ragged._make([each.numpy() for each in batch]), view, layers)
        else:
            features, situation = self._token_features(batch)
            weights, rows, columns = self._attention_weights(batch, features)
            attended = weighted_sums(weights, features, rows, columns, len(situation) * self.heads)
            x = torch.cat([attended.view(len(situation), -1), situation], dim=1)
        for layer in self.hidden:
            x = layer(x).relu_()
        return self.actor(x), self.critic(x).squeeze(1)

    def known_map(self, state: Batch) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
        """For a state that `step` returned: the cells as (N, side, side, 3) of minigrid's codes,
        0 where unseen, and each agent's (x, y, direction) on them.

        The map grows and shifts during an episode. North is up if the env gives the direction.
        """
        codes = state["map"][..., None] >> np.array([0, 8, 16]) & 255
        return codes.astype(np.uint8), state["agent"][:, [layout.X, layout.Y, layout.DIRECTION]]

    @torch.inference_mode()
    def attention_map(self, parts: Parts, state: Batch) -> Tensor:
        """For the arguments of a `step`: the heads' mean attention on each cell of the map that
        this step gives, as (N, side, side). That on a carried object lies on the agent's cell.
        """
        inputs, state = self.preprocessor.observe(parts, state)
        batch = Ragged(*self.tensors(inputs))
        weights = self._attention_weights(batch, self._token_features(batch)[0])[0]
        weights, (count, side, _) = weights.view(self.heads, -1).mean(0).cpu(), state["map"].shape
        attention, found = torch.zeros(count, side * side), np.zeros(fields.MAX_TOKENS, np.int64)
        for env, (cells, agent) in enumerate(zip(state["map"], state["agent"], strict=True)):
            scope, paths = self.preprocessor.scope, new_paths(cells.size)
            tokens = fields.token_cells(cells.ravel(), side, agent, scope, paths, found)
            places = np.where(found < 0, agent[layout.X] * side + agent[layout.Y], found)[:tokens]
            attention[env].index_add_(0, torch.from_numpy(places), weights[:tokens])
            weights = weights[tokens:]
        return attention.view(count, side, side)

    def _token_features(self, batch: Ragged) -> tuple[Tensor, Tensor]:
        """Those of each token, and each sample's surroundings and progress."""
        matches, roles = self._match_phrases(batch)
        summary = roles.new_zeros(len(batch.context), roles.shape[1])
        summary = (0.5 * summary.index_add(0, batch.phrase_samples, roles)).tanh()
        around = self.context(batch.context)
        if self.view is not None:
            around = around + self.view(batch.view)
        situation = torch.cat([around.relu(), summary], dim=1)
        (phrases, tokens), samples = batch.pairs, batch.token_samples
        features = weighted_sums(matches, self.role(roles), tokens, phrases, len(samples))
        features += self.token(batch.tokens)
        if batch.unknown.numel() and not self.merges_inputs:
            tokens, channels, codes = batch.unknown
            features.index_add_(0, tokens, self.unknown[channels, codes])
        features += sum_rows(self.situation(situation), samples[:, None])
        return features.relu_(), situation

    def _match_phrases(self, batch: Ragged) -> tuple[Tensor, Tensor]:
        """How well each phrase matches each token, and what each phrase now asks of its matches."""
        queries, roles, saliences = self.phrases(batch).split(self.phrase_widths, dim=1)
        roles, count = sum_rows(roles, batch.phrases[:, None]), len(batch.phrases)
        phrases, tokens = batch.pairs
        names = batch.tokens[tokens, : fields.NAMED_FIELDS]
        matches = (queries[batch.phrases[phrases, None], names].sum(1) - 1).sigmoid()
        found = weighted_sums(matches, self.status(batch.tokens), phrases, tokens, count).tanh()
        rows, others, distances = batch.neighbours
        scores = saliences.flatten().index_select(0, batch.phrases.index_select(0, others))
        beside = attend(scores - distances, found, rows, others, 2 * count).view(count, -1)
        return matches, self.progress(torch.cat([roles, found, beside], dim=1)).relu_()

    def _attention_weights(self, batch: Ragged, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A sparse matrix with a row for each head of each sample, and a column for each token."""
        samples = batch.token_samples
        indices = torch.arange(max(len(samples), self.heads)).to(samples)
        rows = (samples * self.heads + indices[: self.heads, None]).flatten()
        scores = self.attention(features).T.flatten()
        weights = row_softmax(scores, rows, len(batch.context) * self.heads)
        return weights, rows, indices[: len(samples)].repeat(self.heads)
