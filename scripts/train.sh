#!/usr/bin/env bash
# Usage: scripts/train.sh CONFIG [key.path=value ...]
# Sets up the checkout if need be, then trains. The run goes under the working directory's data/.
set -euo pipefail
scripts=$(dirname "$0")

"$scripts/setup.sh"
exec "$scripts/../.venv/bin/python" -m harness.train "$@"
