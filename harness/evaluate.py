"""Score a saved policy on held-out levels. Episode i plays level seed + i."""

import json
import sys
from argparse import Namespace
from collections.abc import Sequence

from harness.command import Parser, run_command, whole_number


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser("evaluate", __doc__)
    parser.add_policy_arguments()
    parser.add_argument("--episodes", type=whole_number(1, 10_000_000), default=100)
    parser.add_argument("--backend", choices=["auto", "native", "gymnasium"], default="auto")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    return run_command(parser, _evaluate, argv)


def _evaluate(arguments: Namespace) -> str:
    import torch

    from harness.training.evaluation import describe_score, evaluate
    from harness.training.stored import open_policy

    torch.set_num_threads(1)
    policy, config = open_policy(arguments.policy, arguments.env, arguments.trust)
    score = evaluate(
        policy, config, arguments.episodes, arguments.seed, arguments.greedy, arguments.backend
    )
    return json.dumps(score) if arguments.json else describe_score(score)


if __name__ == "__main__":
    sys.exit(main())
