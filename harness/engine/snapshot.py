"""Worlds as plain named arrays, for checkpoints. Stored ones must load for ever.

Nothing here shows how the engine lays out its memory. For N envs:

    objects     (K, 2, 4)  each distinct cell: its object and that object's contents, as minigrid's
                           type, colour and state, then an identity
    grid        (N, W, H)  rows of `objects`
    carrying    (N,)       rows of `objects`
    rng         (N, 4)     PCG64's state and increment, each as its high and low 64 bits
    spare_bits  (N,)       the 32 random bits that numpy holds back, or -1
    mission     (N, L)     token ids, without trailing zeros
    memory      (N, M)     what the family's rules remember, without trailing zeros
    x, y, direction, steps, max_steps  (N,)
    solved      (N,)       1 if the episode went on after its success; all 0 if absent
    abandoned_levels (N,)  how many levels were given up so far; all 0 if absent
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.engine import cells
from harness.engine.world import Worlds

Snapshot = dict[str, NDArray[Any]]

_COPIED = ("x", "y", "direction", "steps", "max_steps", "rng", "spare_bits", "abandoned_levels")
_TRIMMED = ("mission", "memory")


def take_snapshot(worlds: Worlds) -> Snapshot:
    fields = worlds.fields
    distinct = np.union1d(worlds.grids, fields["carrying"])
    index_type = np.min_scalar_type(len(distinct))
    return {
        "objects": cells.unpack(distinct),
        "grid": distinct.searchsorted(worlds.grids).astype(index_type),
        "carrying": distinct.searchsorted(fields["carrying"]).astype(index_type),
        **{name: fields[name].copy() for name in _COPIED},
        **{name: _trimmed(fields[name]) for name in _TRIMMED},
    }


def restore_snapshot(worlds: Worlds, snapshot: Snapshot) -> bool:
    """False, with nothing changed, if the snapshot does not fit."""
    snapshot = {"abandoned_levels": np.zeros(len(worlds.rows), np.int64), **snapshot}
    if not _fits(worlds, snapshot):
        return False
    fields = worlds.fields
    distinct = cells.pack(snapshot["objects"])
    is_locked = snapshot["objects"][:, 0, 2] == cells.LOCKED
    worlds.grids[:] = distinct[snapshot["grid"]]
    fields["carrying"] = distinct[snapshot["carrying"]]
    fields["locked_doors"] = is_locked[snapshot["grid"]].sum(axis=(1, 2))
    for name in _COPIED:
        fields[name] = snapshot[name]
    for name in _TRIMMED:
        fields[name] = 0
        fields[name][:, : snapshot[name].shape[1]] = snapshot[name]
    return True


def _fits(worlds: Worlds, snapshot: Snapshot) -> bool:
    """Kernels trust a world: an agent outside its grid would reach other memory."""
    count, width, height = worlds.grids.shape
    shapes = {name: worlds.fields[name].shape for name in (*_COPIED, "carrying")}
    shapes["grid"] = worlds.grids.shape
    if not {"objects", *shapes, *_TRIMMED} <= snapshot.keys():
        return False
    objects = len(snapshot["objects"])
    bounds = {"x": width, "y": height, "direction": 4, "grid": objects, "carrying": objects}
    return (
        all(snapshot[name].shape == shape for name, shape in shapes.items())
        and all(len(snapshot[name]) == count for name in _TRIMMED)
        and all(snapshot[name].shape[1] <= worlds.fields[name].shape[1] for name in _TRIMMED)
        and all(0 <= snapshot[name].min() <= snapshot[name].max() < n for name, n in bounds.items())
    )


def _trimmed(rows: NDArray[Any]) -> NDArray[Any]:
    used_columns = np.flatnonzero(rows.any(axis=0))
    return rows[:, : used_columns.max(initial=-1) + 1].copy()
