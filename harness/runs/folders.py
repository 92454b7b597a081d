"""Where things are stored, relative to the working directory."""

from pathlib import Path

_DATA = Path("data")


def policies_dir() -> Path:
    """The folder of training runs."""
    return _DATA / "trained_models"


def rewards_dir() -> Path:
    """The folder of learned rewards, which are runs too."""
    return policies_dir()


def games_dir() -> Path:
    """The folder of recorded episodes."""
    return _DATA / "games"


def plot_dir() -> Path:
    """The folder of pictures and reports."""
    return _DATA / "plots"
