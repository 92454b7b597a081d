"""`MapPolicy`'s two passes over the tokens, compiled, each with its gradients."""

from typing import Any

import numpy as np

from harness.jit import jit
from harness.models.kernels.lanes import (
    LANES,
    add_to,
    broadcast,
    load,
    multiply_add,
    store,
    sum_of,
    where_positive,
)
from harness.models.map.array_ops import LOWEST_SCORE, NARROW, broadcast_narrow, load_narrow
from harness.models.map.tokens import NAMED_FIELDS, TOKEN_FIELDS
from harness.models.patches.steps import Floats

Layout = tuple[Any, Any, Any, Any]
"""Each token's rows in the tables, each sample's first token and phrase, and the phrases' rows."""

STATUS = NARROW


@jit
def match(queries: Floats, table: Floats, layout: Layout, pairs: int) -> tuple[Floats, ...]:
    """How well each phrase matches each of its sample's tokens, the tokens' statuses, and each
    phrase's sum of them by that weight.
    """
    tokens, token_starts, phrase_starts, phrases = layout
    matches, statuses = np.empty(pairs, np.float32), np.empty((len(tokens), STATUS), np.float32)
    found, pair = np.empty((len(phrases), STATUS), np.float32), 0
    for token in range(len(tokens)):
        status = broadcast_narrow(0)
        for field in range(TOKEN_FIELDS):
            status = status + load_narrow(table, tokens[token, field] * STATUS)
        store(statuses, token * STATUS, status)
    for sample in range(len(token_starts) - 1):
        for phrase in range(phrase_starts[sample], phrase_starts[sample + 1]):
            total, row = broadcast_narrow(0), np.uintp(phrases[phrase])
            for token in range(token_starts[sample], token_starts[sample + 1]):
                logit = np.float32(-1)
                for field in range(NAMED_FIELDS):
                    logit += queries[row, np.uintp(tokens[np.uintp(token), field])]
                matches[pair] = weight = np.float32(1) / (np.float32(1) + np.exp(-logit))
                status = load_narrow(statuses, token * STATUS)
                total = multiply_add(broadcast_narrow(weight), status, total)
                pair += 1
            store(found, phrase * STATUS, total)
    return matches, statuses, found


@jit
def match_gradients(
    by_matches: Floats,
    by_found: Floats,
    saved: tuple[Floats, Floats],
    layout: Layout,
    by_queries: Floats,
    by_table: Floats,
) -> None:
    (matches, statuses), (tokens, token_starts, phrase_starts, phrases) = saved, layout
    by_statuses, pair = np.zeros(statuses.shape, np.float32), 0
    for sample in range(len(token_starts) - 1):
        for phrase in range(phrase_starts[sample], phrase_starts[sample + 1]):
            upstream, row = load_narrow(by_found, phrase * STATUS), np.uintp(phrases[phrase])
            for token in range(token_starts[sample], token_starts[sample + 1]):
                weight, status = matches[pair], load_narrow(statuses, token * STATUS)
                by_match = by_matches[pair] + sum_of(upstream * status)
                by_logit = by_match * weight * (np.float32(1) - weight)
                for field in range(NAMED_FIELDS):
                    by_queries[row, np.uintp(tokens[np.uintp(token), field])] += by_logit
                add_to(by_statuses, token * STATUS, upstream * broadcast_narrow(weight))
                pair += 1
    for token in range(len(tokens)):
        by_status = load_narrow(by_statuses, token * STATUS)
        for field in range(TOKEN_FIELDS):
            add_to(by_table, tokens[token, field] * STATUS, by_status)


@jit
def attend_to_tokens(inputs: tuple[Floats, ...], layout: Layout) -> tuple[Floats, ...]:
    """Each head's mean of the tokens' features as (N, heads * width), the features, and the heads'
    weights. The width is a multiple of `LANES`.
    """
    matches, roles, situations, table, heads = inputs
    (tokens, token_starts, phrase_starts, _), width = layout, table.shape[1]
    attended = np.empty((len(situations), len(heads) * width), np.float32)
    features = np.empty((len(tokens), width), np.float32)
    weights = np.zeros((len(tokens), len(heads)), np.float32)
    for lane in range(0, width, LANES):
        pair = 0
        for sample in range(len(situations)):
            first, end = token_starts[sample], token_starts[sample + 1]
            for token in range(first, end):
                total, own = load(situations, sample * width + lane), pair + token - first
                for field in range(TOKEN_FIELDS):
                    total = total + load(table, tokens[np.uintp(token), field] * width + lane)
                for phrase in range(phrase_starts[sample], phrase_starts[sample + 1]):
                    weight = broadcast(matches[np.uintp(own)])
                    total = multiply_add(weight, load(roles, phrase * width + lane), total)
                    own += end - first
                active = where_positive(total, total)
                store(features, token * width + lane, active)
                for head in range(len(heads)):
                    score = sum_of(active * load(heads, head * width + lane))
                    weights[np.uintp(token), head] += score
            pair += (end - first) * (phrase_starts[sample + 1] - phrase_starts[sample])
    for sample in range(len(situations)):
        first, end = token_starts[sample], token_starts[sample + 1]
        for head in range(len(heads)):
            shares, top, norm = weights[first:end, head], np.float32(-np.inf), np.float32(0)
            for token in range(len(shares)):
                top = max(top, shares[token])
            for token in range(len(shares)):
                shares[token] = np.exp(max(shares[token] - top, LOWEST_SCORE))
                norm += shares[token]
            for token in range(len(shares)):
                shares[token] /= norm
            for lane in range(0, width, LANES):
                total = broadcast(0)
                for token in range(len(shares)):
                    own_features = load(features, (first + token) * width + lane)
                    total = multiply_add(broadcast(shares[token]), own_features, total)
                store(attended, (sample * len(heads) + head) * width + lane, total)
    return attended, features, weights


@jit
def token_gradients(
    upstream: Floats,
    inputs: tuple[Floats, ...],
    saved: tuple[Floats, ...],
    layout: Layout,
    totals: tuple[Floats, ...],
) -> None:
    """Adds to `totals` those of `attend_to_tokens` by its `inputs`. `saved` is its result."""
    (matches, roles, situations, table, heads), (attended, features, weights) = inputs, saved
    by_matches, by_roles, by_situations, by_table, by_heads = totals
    (tokens, token_starts, phrase_starts, _), width = layout, table.shape[1]
    by_scores, pair = np.empty(weights.shape, np.float32), 0
    for sample in range(len(situations)):
        first, end = token_starts[sample], token_starts[sample + 1]
        for head in range(len(heads)):
            start = (sample * len(heads) + head) * width
            for token in range(first, end):
                total, at = broadcast(0), (np.uintp(token), head)
                for lane in range(0, width, LANES):
                    offset = load(features, token * width + lane) - load(attended, start + lane)
                    total = multiply_add(load(upstream, start + lane), offset, total)
                by_scores[at] = sum_of(total) * weights[at]
            for lane in range(0, width, LANES):
                total = broadcast(0)
                for token in range(first, end):
                    by_score = broadcast(by_scores[np.uintp(token), head])
                    total = multiply_add(by_score, load(features, token * width + lane), total)
                add_to(by_heads, head * width + lane, total)
        for lane in range(0, width, LANES):
            for token in range(first, end):
                total, own = broadcast(0), pair + token - first
                for head in range(len(heads)):
                    at = np.uintp(token), head
                    by_mean = load(upstream, (sample * len(heads) + head) * width + lane)
                    total = multiply_add(broadcast(weights[at]), by_mean, total)
                    vector = load(heads, head * width + lane)
                    total = multiply_add(broadcast(by_scores[at]), vector, total)
                total = where_positive(load(features, token * width + lane), total)
                add_to(by_situations, sample * width + lane, total)
                for field in range(TOKEN_FIELDS):
                    add_to(by_table, tokens[np.uintp(token), field] * width + lane, total)
                for phrase in range(phrase_starts[sample], phrase_starts[sample + 1]):
                    role = phrase * width + lane
                    by_matches[np.uintp(own)] += sum_of(total * load(roles, role))
                    add_to(by_roles, role, total * broadcast(matches[np.uintp(own)]))
                    own += end - first
        pair += (end - first) * (phrase_starts[sample + 1] - phrase_starts[sample])
