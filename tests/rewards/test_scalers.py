import json

import numpy as np
import pytest
from pytest import approx

from harness import PenaltyWarmup, Standardizer, SumStandardizer


def test_standardizer_moves_its_mean_and_std():
    scaler = Standardizer(mem=0.75)
    assert scaler.standardize([0, 2]) == approx([-1, 1])
    assert scaler.standardize(np.array([0, 10])) == approx([-1, 4])  # mean 2, std 2


def test_standardizer_pads_its_std_on_every_call():
    scaler = Standardizer(mem=0.5)
    assert scaler.standardize([0]).tolist() == [0]
    assert scaler.standardize([2]) == approx([1 / 1.5e-7])


def test_penalties_grow_to_their_full_size_and_gains_stay():
    scaler = PenaltyWarmup(frames=4)
    scaled = [scaler.standardize([-2, 3]).tolist() for _ in range(4)]
    assert scaled == [[0, 3], [-1, 3], [-2, 3], [-2, 3]]


def test_sum_standardizer_keeps_the_last_sums():
    scaler = SumStandardizer(history_length=2)
    assert scaler.standardize([1, 1]).tolist() == [1, 1]
    assert scaler.standardize([1, 3]) == approx([-0.5 / 1.1, 1.5 / 1.1])  # sums 2 and 4
    assert scaler.standardize([10]) == approx([3 / 3.1])  # sums 4 and 10


@pytest.mark.parametrize("length", [1, 2, 7, 64, 100, 1000])
def test_batched_statistics_are_those_of_each_window(length):
    sums = np.random.default_rng(0).normal(1e6, 1, 300)
    sums[5] = 1e12
    windows = [sums[max(0, i + 1 - length) : i + 1] for i in range(1, len(sums))]
    offsets, scales = SumStandardizer(length).episode_statistics(sums)
    assert offsets == approx([0, *(window.mean() for window in windows)], rel=1e-12)
    assert scales == approx([1, *(window.std() + 0.1 for window in windows)], rel=1e-8)


@pytest.mark.parametrize("length", [1, 7, 100])
def test_splitting_episodes_over_calls_changes_no_bit(length):
    sums = np.random.default_rng(0).random(300)
    scaler = SumStandardizer(length)
    parts = [scaler.episode_statistics(part) for part in np.split(sums, [0, 1, 2, 2, 50, 299])]
    assert np.array_equal(np.hstack(parts), SumStandardizer(length).episode_statistics(sums))


@pytest.mark.parametrize("kind", [Standardizer, SumStandardizer, PenaltyWarmup])
@pytest.mark.parametrize("calls", [0, 3])
def test_state_is_plain_data_and_ignores_empty_input(kind, calls):
    scaler, restored = kind(), kind()
    for call in range(calls):
        scaler.standardize([call, 0.1])
    restored.load_state_dict(json.loads(json.dumps(scaler.state_dict())))
    assert scaler.standardize([]).size == 0
    assert np.array_equal(restored.standardize([1, 5]), scaler.standardize([1, 5]))
