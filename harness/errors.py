"""The error that commands report as the user's mistake, and the advice that goes with it."""

import os
import shlex
import subprocess
from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """Bad input. A command prints the message alone and exits with status 2."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or nothing if none is near."""
    nearest = get_close_matches(word, list(known), n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""


def command_line(verb: str, *arguments: object) -> str:
    """One of our commands, quoted so that it can be pasted into this system's shell."""
    words = ["python", "-m", f"harness.{verb}", *map(str, arguments)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
