import numpy as np
import pytest
from termcolor import termcolor

import harness

IMAGE = np.arange(12).reshape(2, 2, 3)


@pytest.mark.parametrize(("flip", "first"), [(True, "3 0 4 1 5 2"), (False, "0 3 1 4 2 5")])
def test_both_printers_honour_flip(capsys, flip, first):
    harness.print_observation({"image": IMAGE}, flip)
    printed = capsys.readouterr().out
    harness.print_state(harness.state_filter({"image": IMAGE}), flip)
    assert capsys.readouterr().out == printed
    assert printed.splitlines()[0].split() == first.split()


def test_channels_are_red_green_and_blue(capsys, monkeypatch):
    monkeypatch.setattr(termcolor, "can_colorize", lambda **_: True)
    harness.print_observation({"image": IMAGE})
    line = capsys.readouterr().out.splitlines()[0]
    assert 0 <= line.index("\x1b[31m") < line.index("\x1b[32m") < line.index("\x1b[34m")
