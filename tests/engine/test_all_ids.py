from minigrid.minigrid_env import MiniGridEnv

from tests.engine.all_ids import main

ARGUMENTS = ["Empty-5x5", "--episodes", "6"]


def test_it_prints_a_line_for_each_id(capsys):
    assert main(ARGUMENTS) == 0
    line, summary = capsys.readouterr().out.splitlines()
    assert line.split()[:6] == ["MiniGrid-Empty-5x5-v0", "equal", "8", "episodes,", "8", "won,"]
    assert summary == "1 of 1 ids equal minigrid."


def test_a_difference_fails_it(capsys, monkeypatch):
    monkeypatch.setattr(MiniGridEnv, "_reward", MiniGridEnv.steps_remaining.fget)
    assert main(ARGUMENTS) == 1
    assert "FAILS  AssertionError" in capsys.readouterr().out
