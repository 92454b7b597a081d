import numpy as np
import torch

import harness


def test_to_np_takes_numbers_tensors_and_nested_lists():
    assert harness.to_np(2).shape == ()
    assert harness.to_np([[torch.ones((), requires_grad=True), 2]]).tolist() == [[1, 2]]


def test_to_tensor_narrows_only_float64():
    parts = harness.to_tensor({"a": np.arange(3.0)[::-1], "b": [1, 2], "c": 0.5})
    assert [part.dtype for part in parts.values()] == [torch.float32, torch.int64, torch.float32]
    assert parts["a"].tolist() == [2, 1, 0] and parts["c"].shape == ()


def test_one_hot():
    assert harness.one_hot([2, 0], 3).tolist() == [[0, 0, 1], [1, 0, 0]]
    assert harness.one_hot(torch.tensor(1), 2).dtype == torch.float32


def test_join_first_dims_treats_parts_as_one():
    joined = harness.join_first_dims({"a": np.zeros((2, 3, 4)), "b": torch.zeros(2, 3)}, 2)
    assert [tuple(part.shape) for part in joined.values()] == [(6, 4), (6,)]
