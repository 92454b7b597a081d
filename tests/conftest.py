import os

import pytest
import torch

os.environ.setdefault("OMP_NUM_THREADS", "1")
torch.set_num_threads(1)


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    """An empty working directory, for tests that write under data/."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
