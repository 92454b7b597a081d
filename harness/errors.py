"""The errors that commands report without a traceback, and the advice that goes with them."""

import os
import shlex
import subprocess
from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from typing import Any


class UserError(ValueError):
    """Bad input. A command prints the message alone and exits with status 2."""


class RunFailed(RuntimeError):
    """A failure whose message says all. A command prints it alone and exits with status 1."""


def import_extra(module: str, extra: str) -> Any:
    """A module that one of the package's extras installs."""
    try:
        return import_module(module)
    except ImportError as error:
        install = f'pip install "minigrid-harness[{extra}]"'
        raise UserError(f"This needs the {extra} extra ({error}). Install it: {install}") from None


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or nothing if none is near."""
    nearest = get_close_matches(word, list(known), n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""


def command_line(verb: str, *arguments: object) -> str:
    """One of our commands, quoted so that it can be pasted into this system's shell."""
    words = ["python", "-m", f"harness.{verb}", *map(str, arguments)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
