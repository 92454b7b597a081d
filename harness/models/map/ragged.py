"""Index arrays that let the network work on each sample's own tokens and words, unpadded."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.jit import jit
from harness.models.inputs import Parts
from harness.models.map.tokens import COLOUR, STATE, TOKEN_FIELDS, TYPE

Indices = NDArray[np.int32]

PHRASE_WORDS = 4
WINDOW = 11
"""A word is read with five on either side."""
_NEIGHBOUR_REACH = 3


class Ragged(NamedTuple):
    """N samples with T tokens and S phrases in all. Equal missions are listed once.

    Those have W words, of which V differ, and P phrases. The fields are arrays or tensors.
    """

    context: Any
    """(N, fields): each field's value, counted on from the last value of the field before it."""
    view: Any
    """(N, cells * 3): the view's codes, or no columns if the policy reads the map alone."""
    tokens: Any
    """(T, fields), counted in the same way."""
    token_samples: Any
    token_starts: Any
    """(N + 1,)"""
    unknown: Any
    """(3, codes): the token, the channel and the value of each code beyond the policy's."""
    words: Any
    """(V,) ids, which are negative for unlisted words."""
    windows: Any
    """(W, WINDOW): for each word around a word, its index in `words` * WINDOW + its position."""
    word_phrases: Any
    """(W,) indices into P."""
    phrases: Any
    """(S,) indices into P."""
    phrase_samples: Any
    phrase_starts: Any
    pairs: Any
    """(2, pairs): each of a sample's phrases, with each of its tokens."""
    neighbours: Any
    """(3, pairs): 2 * a phrase (+ 1 for a later neighbour), the neighbour, and their distance."""


def ragged(
    inputs: Parts,
    missions: NDArray[Any],
    mission_indices: NDArray[Any],
    codes: tuple[int, int, int],
    offsets: NDArray[np.int64],
    context_offsets: Indices,
) -> Ragged:
    """The offsets are the first values of a token's fields, and of the context's."""
    tokens = _flatten_tokens(inputs["tokens"], codes, offsets)
    words, *windows, phrase_starts = _flatten_words(missions)
    context = inputs["context"] + context_offsets
    view = inputs["image"].reshape(len(context), -1) if "image" in inputs else context[:, :0]
    links = _link(tokens[2], phrase_starts, mission_indices)
    return Ragged._make([context, np.ascontiguousarray(view), *tokens, words, *windows, *links])


@jit
def distinct_rows(rows: NDArray[np.uint64]) -> tuple[Indices, Indices]:
    """Where each distinct row first comes, and which of them each row is."""
    firsts, which, count = np.empty(len(rows), np.int32), np.empty(len(rows), np.int32), 0
    slots = np.full(2 * len(rows) + 1, -1, np.int32)
    for row in range(len(rows)):
        key = np.uint64(0)
        for value in rows[row]:
            key = key * np.uint64(31) + value
        slot = np.intp(key % np.uint64(len(slots)))
        while slots[slot] >= 0 and not _are_equal(rows[row], rows[firsts[slots[slot]]]):
            slot = (slot + 1) % len(slots)
        if slots[slot] < 0:
            slots[slot], firsts[count] = count, row
            count += 1
        which[row] = slots[slot]
    return firsts[:count], which


@jit(_nrt=False)
def _are_equal(one: NDArray[np.uint64], other: NDArray[np.uint64]) -> bool:
    are_equal = True
    for index in range(len(one)):
        are_equal &= one[index] == other[index]
    return are_equal


@jit
def _flatten_tokens(
    tokens: NDArray[np.uint8], codes: tuple[int, int, int], offsets: NDArray[np.int64]
) -> tuple[Any, ...]:
    samples, most, fields = tokens.shape
    starts = np.zeros(samples + 1, np.int32)
    for sample in range(samples):
        count = 0
        while count < most and tokens[sample, count, TYPE]:
            count += 1
        starts[sample + 1] = starts[sample] + count
    flat, owners = np.empty((starts[-1], fields), np.int32), np.empty(starts[-1], np.int32)
    unknown, unknown_count = np.empty((3, 3 * starts[-1]), np.int64), 0
    for sample in range(samples):
        for token in range(starts[sample], starts[sample + 1]):
            owners[token], own = sample, np.uintp(token - starts[sample])
            for field in range(TOKEN_FIELDS):
                flat[np.uintp(token), field] = tokens[sample, own, field] + offsets[field]
            for channel, field in enumerate((TYPE, COLOUR, STATE)):
                code = tokens[sample, own, field] - (field == TYPE)
                if code >= codes[channel]:
                    flat[np.uintp(token), field] -= code - codes[channel]
                    unknown[0, unknown_count], unknown[1, unknown_count] = token, channel
                    unknown[2, unknown_count] = code
                    unknown_count += 1
    return flat, owners, starts, unknown[:, :unknown_count].copy()


@jit
def _flatten_words(missions: NDArray[np.int64]) -> tuple[Any, ...]:
    """An empty mission counts as one padding word, so that every sample has a phrase."""
    count, longest = missions.shape
    lengths, starts = np.ones(count, np.int64), np.zeros(count + 1, np.int32)
    places, words, distinct = (
        np.zeros(missions.shape, np.int64),
        np.zeros(missions.size + 1, np.int64),
        1,
    )
    for mission in range(count):
        for position in range(longest):
            word = missions[mission, position]
            if not word:
                break
            lengths[mission] = position + 1
            place, words[distinct] = 1, word
            while words[place] != word:
                place += 1
            places[mission, position], distinct = place, max(distinct, place + 1)
        starts[mission + 1] = starts[mission] + (lengths[mission] - 1) // PHRASE_WORDS + 1
    windows, phrases = (
        np.empty((lengths.sum(), WINDOW), np.int32),
        np.empty(lengths.sum(), np.int32),
    )
    row = 0
    for mission in range(count):
        for position in range(lengths[mission]):
            phrases[row] = starts[mission] + position // PHRASE_WORDS
            for offset in range(WINDOW):
                at = position + offset - WINDOW // 2
                place = places[mission, at] if 0 <= at < longest else 0
                windows[row, offset] = place * WINDOW + offset
            row += 1
    return words[:distinct], windows, phrases, starts


@jit
def _link(token_starts: Indices, phrase_starts: Indices, missions: NDArray[Any]) -> tuple[Any, ...]:
    counts = phrase_starts[missions + 1] - phrase_starts[missions]
    total, pair_count = counts.sum(), (counts * (token_starts[1:] - token_starts[:-1])).sum()
    phrases, samples = np.empty(total, np.int32), np.empty(total, np.int32)
    pairs = np.empty((2, pair_count), np.int32)
    neighbours = np.empty((3, 2 * _NEIGHBOUR_REACH * total), np.int32)
    starts, first, pair, link = np.zeros(len(missions) + 1, np.int32), 0, 0, 0
    for sample in range(len(missions)):
        stop = first + counts[sample]
        for phrase in range(first, stop):
            phrases[phrase] = phrase_starts[missions[sample]] + phrase - first
            samples[phrase] = sample
            for token in range(token_starts[sample], token_starts[sample + 1]):
                pairs[0, np.uintp(pair)], pairs[1, np.uintp(pair)] = phrase, token
                pair += 1
            nearest = max(phrase - _NEIGHBOUR_REACH, first)
            for other in range(nearest, min(phrase + _NEIGHBOUR_REACH + 1, stop)):
                if other != phrase:
                    neighbours[0, link], neighbours[1, link] = 2 * phrase + (other > phrase), other
                    neighbours[2, link] = abs(other - phrase)
                    link += 1
        starts[sample + 1] = first = stop
    return phrases, samples, starts, pairs, neighbours[:, :link].copy()
