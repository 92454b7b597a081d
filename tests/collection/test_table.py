import numpy as np
from gymnasium import spaces

from harness.collection.table import ObservationTable

SPACES = {"image": spaces.Box(0, 1, (1, 1, 3), np.uint8), "direction": spaces.Discrete(4)}


def batch(rng, size):
    image = rng.integers(2, size=(size, 1, 1, 3), dtype=np.uint8)
    return {"image": image, "direction": rng.integers(4, size=size)}


def test_equal_observations_and_no_others_share_a_row():
    rng, table = np.random.default_rng(0), ObservationTable(SPACES, 1000)
    for size in (1, 0, 7, 500):
        parts = batch(rng, size)
        stored = table.parts(table.add(parts))
        assert all(np.array_equal(stored[name], parts[name]) for name in parts)
    assert table.count == 2**3 * 4


def test_hashes_outlive_rows():
    rng, table = np.random.default_rng(0), ObservationTable(SPACES, 100)
    parts = batch(rng, 20)
    before = table.hashes(table.add(parts))
    table.clear()
    table.add(batch(rng, 20))
    assert np.array_equal(table.hashes(table.add(parts)), before)
