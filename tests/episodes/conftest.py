import logging

import pytest

from harness.__main__ import main
from tests.toys import train


@pytest.fixture(autouse=True)
def logging_kept(monkeypatch):
    for name in ("handlers", "propagate", "level"):
        logger = logging.getLogger("harness")
        monkeypatch.setattr(logger, name, getattr(logger, name))


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """Three checkpoints on an env where random play sometimes wins."""
    env = {"func": "gymnasium.make", "id": "MiniGrid-Empty-Random-5x5-v0", "max_steps": 40}
    return train(tmp_path_factory.mktemp("run"), env=env).run_dir


@pytest.fixture
def command(workdir, capsys):
    """Runs a command that must end with `status`, and gives its result or its error."""

    def call(*words, status=0):
        capsys.readouterr()
        assert main(list(map(str, words))) == status
        printed = capsys.readouterr()
        call.stderr = printed.err
        assert not (status and printed.out)
        return printed.err if status else printed.out

    return call
