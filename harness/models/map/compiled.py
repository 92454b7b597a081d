"""`MapPolicy` up to its hidden layers, on arrays, with its gradients written out.

The network is so small that torch's own cost for each operation would take most of the time.
The policy has the same in plain torch, which a GPU runs.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from harness.models.map import token_kernels
from harness.models.map.array_ops import (
    attend,
    attend_gradients,
    dense,
    dense_gradients,
    gather,
    product,
    scatter,
)
from harness.models.map.phrases import word_rows
from harness.models.map.ragged import WINDOW, Ragged
from harness.models.map.token_kernels import STATUS
from harness.models.patches.steps import Floats

ROLE = 16
"""The width of what a phrase says besides its query."""


LAYERS = "phrases", "token", "status", "context", "progress", "role", "situation", "attention"


class Inputs(NamedTuple):
    """The embedded view or one zero, and then the parameters of `LAYERS`, in their order."""

    view: Floats
    words: Floats
    window: Floats
    window_bias: Floats
    salience: Floats
    salience_bias: Floats
    phrase: Floats
    phrase_bias: Floats
    token: Floats
    status: Floats
    context: Floats
    progress: Floats
    progress_bias: Floats
    role: Floats
    role_bias: Floats
    situation: Floats
    situation_bias: Floats
    heads: Floats
    heads_bias: Floats


def summarize(batch: Ragged, view: Tensor, layers: Iterable[Any]) -> Tensor:
    """The input of the hidden layers, for a batch of arrays."""
    inputs = _with_parameters([view], layers)
    if torch.is_grad_enabled():
        return _Summarize.apply(batch, *inputs)
    return torch.from_numpy(_Pass(batch, inputs).result)


def _with_parameters(found: list[Tensor], layers: Iterable[Any]) -> list[Tensor]:
    """`nn.Module.parameters` takes longer than the network does for one sample."""
    for layer in layers:
        found += [each for each in layer._parameters.values() if each is not None]
        if layer._modules:
            _with_parameters(found, layer._modules.values())
    return found


class _Summarize(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, batch: Ragged, *inputs: Tensor) -> Tensor:
        ctx.done = _Pass(batch, inputs)
        return torch.from_numpy(ctx.done.result)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Any, ...]:
        by = ctx.done.gradients(gradients[0].numpy(force=True))
        return None, *(torch.from_numpy(by[name]) for name in Inputs._fields)


class _Pass:
    """Each stage keeps what its gradients need. Those go into `by`, under the names of `Inputs`."""

    def __init__(self, batch: Ragged, inputs: Iterable[Tensor]) -> None:
        self.batch, self.by = batch, dict[str, Floats]()
        self.inputs = Inputs._make([_packed(each.numpy(force=True)) for each in inputs])
        self.layout = batch.tokens, batch.token_starts, batch.phrase_starts, batch.phrases
        self.result = self._attend(self._match(self._encode_phrases()))

    def gradients(self, upstream: Floats) -> dict[str, Floats]:
        self._phrase_gradients(self._match_gradients(*self._attend_gradients(upstream)))
        # A softmax ignores its scores' bias.
        ignored = "salience_bias", "heads_bias"
        return self.by | {name: np.zeros_like(getattr(self.inputs, name)) for name in ignored}

    def _encode_phrases(self) -> Floats:
        batch, inputs, width = self.batch, self.inputs, len(self.inputs.window)
        window = inputs.window.reshape(width, WINDOW, -1).swapaxes(0, 1)
        self.window = window.reshape(WINDOW * width, -1)
        self.word_rows, own_vectors = word_rows(batch.words, len(inputs.words))
        self.vectors = inputs.words.take(self.word_rows, axis=0) + own_vectors
        table = product(self.vectors, self.window, False, True).reshape(-1, width)
        self.words = np.maximum(gather(table, batch.windows) + inputs.window_bias, 0)
        scores, count = (self.words * inputs.salience).sum(1), batch.word_phrases[-1] + 1
        self.entries = batch.word_phrases, np.arange(len(scores), dtype=np.int32)
        self.pooled, self.word_weights = attend(scores, self.words, *self.entries, int(count))
        return dense(self.pooled, inputs.phrase, inputs.phrase_bias)

    def _phrase_gradients(self, by_phrases: Floats) -> None:
        inputs, by, width = self.inputs, self.by, len(self.inputs.window)
        by_pooled = self._dense_gradients("phrase", by_phrases, self.pooled)
        by_scores, by_words = attend_gradients(
            by_pooled, self.word_weights, self.words, *self.entries
        )
        by["salience"] = product(by_scores.reshape(1, -1), self.words, False, False)
        by_words = (by_words + by_scores[:, None] * inputs.salience) * (self.words > 0)
        by["window_bias"], count = by_words.sum(0), len(self.vectors)
        by_table = scatter(by_words, self.batch.windows, count * WINDOW).reshape(count, -1)
        by_vectors, by_window, _ = dense_gradients(by_table, self.vectors, self.window)
        by["words"] = scatter(by_vectors, self.word_rows[:, None], len(inputs.words))
        by["window"] = by_window.reshape(WINDOW, width, -1).swapaxes(0, 1).reshape(width, -1)

    def _match(self, phrases: Floats) -> Floats:
        """What each phrase now asks of its matches. A row of `phrases` is a query, a role and a
        salience.
        """
        batch, inputs = self.batch, self.inputs
        self.matches, self.statuses, found = token_kernels.match(
            phrases, _packed(inputs.status.T), self.layout, batch.pairs.shape[1]
        )
        self.found, (rows, others, distances) = np.tanh(found), batch.neighbours
        scores = phrases[batch.phrases[others], -1] - distances.astype(np.float32)
        beside, self.beside_weights = attend(scores, self.found, rows, others, 2 * len(found))
        roles = phrases[:, -1 - ROLE : -1].take(batch.phrases, axis=0)
        self.progress = np.concatenate([roles, self.found, beside.reshape(len(found), -1)], axis=1)
        return np.maximum(dense(self.progress, inputs.progress, inputs.progress_bias), 0)

    def _match_gradients(self, by_matches: Floats, by_roles: Floats) -> Floats:
        batch, inputs, count = self.batch, self.inputs, len(self.pooled)
        by_progress = self._dense_gradients("progress", by_roles * (self.roles > 0), self.progress)
        by_roles, by_found, by_beside = np.split(by_progress, [ROLE, ROLE + STATUS], axis=1)
        rows, others, _ = batch.neighbours
        by_scores, by_others = attend_gradients(
            _packed(by_beside).reshape(-1, STATUS), self.beside_weights, self.found, rows, others
        )
        by_phrases = np.zeros((count, len(inputs.phrase)), np.float32)
        by_phrases[:, -1 - ROLE : -1] = scatter(_packed(by_roles), batch.phrases[:, None], count)
        by_phrases[:, -1] = np.bincount(batch.phrases[others], by_scores, count)
        by_found = (by_found + by_others) * (1 - self.found**2)
        by_status, saved = (
            np.zeros(inputs.status.T.shape, np.float32),
            (self.matches, self.statuses),
        )
        token_kernels.match_gradients(
            by_matches, by_found, saved, self.layout, by_phrases, by_status
        )
        self.by["status"] = by_status.T
        return by_phrases

    def _attend(self, roles: Floats) -> Floats:
        batch, inputs, self.roles = self.batch, self.inputs, roles
        around = np.maximum(gather(_packed(inputs.context.T), batch.context) + inputs.view, 0)
        summary = np.tanh(0.5 * scatter(roles, batch.phrase_samples[:, None], len(around)))
        self.situation = np.concatenate([around, summary], axis=1)
        self.parts = (
            self.matches,
            dense(roles, inputs.role, inputs.role_bias),
            dense(self.situation, inputs.situation, inputs.situation_bias),
            _packed(inputs.token.T),
            inputs.heads,
        )
        self.attended = token_kernels.attend_to_tokens(self.parts, self.layout)
        return np.concatenate([self.attended[0], self.situation], axis=1)

    def _attend_gradients(self, upstream: Floats) -> tuple[Floats, Floats]:
        batch, inputs, by = self.batch, self.inputs, self.by
        by_attended, by_situation = np.split(upstream, [self.attended[0].shape[1]], axis=1)
        totals = tuple(map(np.zeros_like, self.parts))
        token_kernels.token_gradients(
            _packed(by_attended), self.parts, self.attended, self.layout, totals
        )
        by_matches, by_roles, by_situations, by_token, by["heads"] = totals
        by_situation = by_situation + self._dense_gradients(
            "situation", by_situations, self.situation
        )
        (around, summary), (by_around, by_summary) = (
            np.split(each, [len(inputs.context)], axis=1) for each in (self.situation, by_situation)
        )
        by["view"], by["token"] = by_around * (around > 0), by_token.T
        by["context"] = scatter(by["view"], batch.context, inputs.context.shape[1]).T
        by_roles = self._dense_gradients("role", by_roles, self.roles)
        by_roles += (0.5 * by_summary * (1 - summary**2)).take(batch.phrase_samples, axis=0)
        return by_matches, by_roles

    def _dense_gradients(self, name: str, upstream: Floats, x: Floats) -> Floats:
        weight = getattr(self.inputs, name)
        by_x, self.by[name], self.by[f"{name}_bias"] = dense_gradients(upstream, x, weight)
        return by_x


_packed = np.ascontiguousarray
