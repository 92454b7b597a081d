"""Encodes a mission as a short sequence of phrase vectors."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from harness.models.arrays import to_tensor
from harness.models.encoders.fixed_vectors import fixed_vectors
from harness.models.encoders.words import SPARE_WORDS
from harness.models.kernels.gather_sum import sum_rows
from harness.models.layers import Dense
from harness.models.map.ragged import WINDOW, Ragged
from harness.models.map.sparse import attend

_WORD_WIDTH, _HIDDEN = 16, 48


def word_rows(ids: NDArray[np.int64], count: int) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Each word's row among `count`, and what is added to it.

    An unlisted word has a spare row's vector, plus a fixed one of its own.
    """
    if ids.min(initial=0) == 0:
        return ids.astype(np.int32), np.zeros(1, np.float32)
    rows = np.where(ids < 0, count - SPARE_WORDS + ids % SPARE_WORDS, ids)
    return rows.astype(np.int32), fixed_vectors(ids, _WORD_WIDTH).numpy() * (ids < 0)[:, None]


class PhraseEncoder(nn.Module):
    """Each word is read with its neighbours, and attention makes every four words one vector.

    No word has a built-in meaning.
    """

    def __init__(self, vocabulary_size: int, width: int) -> None:
        super().__init__()
        self.words = nn.Embedding(vocabulary_size + SPARE_WORDS, _WORD_WIDTH)
        self.window = Dense(WINDOW * _WORD_WIDTH, _HIDDEN)
        self.salience = Dense(_HIDDEN, 1, gain=0.1)
        self.phrase = Dense(_HIDDEN, width, gain=0.5)

    def word_vectors(self, ids: Tensor) -> Tensor:
        rows, own = word_rows(ids.numpy(force=True), self.words.num_embeddings)
        return self.words(to_tensor(rows, ids.device)) + to_tensor(own, ids.device)

    def forward(self, batch: Ragged) -> Tensor:
        """(P, width), for the phrases of the batch's distinct missions."""
        # `window` is applied to each distinct word at each position, and the results are looked up.
        weight = self.window.linear.weight.view(_HIDDEN, WINDOW, _WORD_WIDTH)
        table = self.word_vectors(batch.words) @ weight.permute(2, 1, 0).flatten(1)
        hidden = self.window.shift(sum_rows(table.view(-1, _HIDDEN), batch.windows)).relu_()
        rows = batch.word_phrases
        count = int(rows[-1]) + 1 if len(rows) else 0
        columns = torch.arange(len(rows), dtype=rows.dtype, device=rows.device)
        return self.phrase(attend(self.salience(hidden).flatten(), hidden, rows, columns, count))
