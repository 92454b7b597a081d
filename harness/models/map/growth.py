"""Fills a `MapPolicy` that reads more than another did, so that it starts with the same outputs."""

from collections.abc import Iterator

import torch
from torch import Tensor

from harness.engine.vocabulary import VOCABULARY_SIZE
from harness.models.encoders.fixed_vectors import clamped_rows
from harness.models.encoders.words import SPARE_WORDS
from harness.models.map import tokens
from harness.models.map.policy import MapPolicy


def grow(old: MapPolicy, new: MapPolicy) -> Iterator[Tensor]:
    """Sets the parameters whose shapes depend on the words, codes and view, and yields them."""
    known, wanted = old.preprocessor.vocabulary, new.preprocessor.vocabulary
    spare = known.size + torch.arange(SPARE_WORDS)
    ids = torch.cat([torch.arange(VOCABULARY_SIZE), known.ids_of(wanted.words), spare])
    yield new.phrases.words.weight.copy_(old.phrases.word_vectors(ids))

    pairs = (old.token, new.token), (old.status, new.status), (old.context, new.context)
    for before, after in pairs:
        yield after.weight.copy_(before.weight[:, clamped_rows(before.sizes, after.sizes)])
    for channel, field in enumerate((tokens.TYPE, tokens.COLOUR, tokens.STATE)):
        count = new.preprocessor.codes[channel]
        first = int(new.preprocessor.offsets[field]) + (field == tokens.TYPE)
        new.token.weight[:, first : first + count] += old.unknown[channel, :count].T

    rows = clamped_rows(_phrase_sizes(old), _phrase_sizes(new))
    layers = old.phrases.phrase.parameters(), new.phrases.phrase.parameters()
    for source, target in zip(*layers, strict=True):
        yield target.copy_(source[rows])

    if new.view is not None and old.view is None:
        yield new.view.table.zero_()
    elif new.view is not None and old.view is not None:
        yield new.view.table.copy_(old.view.table[clamped_rows(old.view.sizes, new.view.sizes)])


def _phrase_sizes(policy: MapPolicy) -> list[int]:
    """The rows of a phrase: its query of each named field, the last one padded, and the rest."""
    offsets = policy.preprocessor.name_offsets
    return [*(offsets[1:] - offsets[:-1]).tolist(), *policy.phrase_widths[1:]]
