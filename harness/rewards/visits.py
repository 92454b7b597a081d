"""Counts how often each env has been in a place during its current episode."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from harness.collection.rollout import Flags, Rollout
from harness.jit import jit

Place = Literal["view", "state"]
Keys = NDArray[np.uint64]


def place_keys(rollout: Rollout, place: Place) -> Keys:
    """(T + 1, N): a key for the agent's view, or for the simulator's progress."""
    if place == "view":
        return rollout.table.hashes(rollout.rows)
    assert rollout.progress is not None
    return rollout.progress.astype(np.uint16).view(np.uint64)[..., 0]


class EpisodeVisits:
    """Each env's list of the keys that it met in this episode, with a count for each."""

    def __init__(self, num_envs: int) -> None:
        self._keys = np.zeros((num_envs, 0), np.uint64)
        self._counts = np.zeros((num_envs, 0), np.int32)
        self._lengths = np.zeros(num_envs, np.int64)

    def count(self, keys: Keys, starts: Flags, ended: Flags) -> NDArray[np.int32]:
        """(T, N): which visit to its place each step was, from 1; 0 for an episode's last step."""
        self._lengths[starts[0]] = 0
        lacking = int(self._lengths.max()) + len(keys) - self._keys.shape[1]
        if lacking > 0:
            room = [(0, 0), (0, lacking + len(keys))]
            self._keys, self._counts = np.pad(self._keys, room), np.pad(self._counts, room)
        visits = np.zeros(ended.shape, np.int32)
        _count_visits(keys, ended, self._keys, self._counts, self._lengths, visits)
        return visits

    def state_dict(self) -> dict[str, Any]:
        used = np.arange(self._keys.shape[1]) < self._lengths[:, None]
        lists = {"keys": self._keys[used], "counts": self._counts[used]}
        return lists | {"lengths": self._lengths.copy()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._lengths = state["lengths"].copy()
        used = np.arange(self._lengths.max()) < self._lengths[:, None]
        self._keys, self._counts = np.zeros(used.shape, np.uint64), np.zeros(used.shape, np.int32)
        self._keys[used], self._counts[used] = state["keys"], state["counts"]


@jit
def _count_visits(
    keys: Keys,
    ended: Flags,
    seen: Keys,
    counts: NDArray[np.int32],
    lengths: NDArray[np.int64],
    visits: NDArray[np.int32],
) -> None:
    for env in range(len(lengths)):
        length = lengths[env]
        if length == 0:
            seen[env, 0], counts[env, 0], length = keys[0, env], 1, 1
        for step in range(len(ended)):
            key = keys[step + 1, env]
            if ended[step, env]:
                length = 0
            slot = length - 1  # From the newest, which a return is most often to.
            while slot >= 0 and seen[env, slot] != key:
                slot -= 1
            if slot < 0:
                slot, length = length, length + 1
                seen[env, slot], counts[env, slot] = key, 0
            counts[env, slot] += 1
            visits[step, env] = 0 if ended[step, env] else counts[env, slot]
        lengths[env] = length
