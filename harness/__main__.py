"""The `harness` console script: `harness train ...` is `python -m harness.train ...`."""

import sys
from argparse import REMAINDER, ArgumentParser
from collections.abc import Sequence
from importlib import import_module

VERBS = ("train", "evaluate", "watch", "sweep", "plot", "report", "play", "demos")


def main(argv: Sequence[str] | None = None) -> int:
    parser = ArgumentParser(prog="harness", description="The MiniGrid training harness.")
    parser.add_argument("verb", choices=VERBS)
    parser.add_argument("arguments", nargs=REMAINDER, help="see harness VERB --help")
    arguments = parser.parse_args(argv)
    return import_module(f"harness.{arguments.verb}").main(arguments.arguments)


if __name__ == "__main__":
    sys.exit(main())
