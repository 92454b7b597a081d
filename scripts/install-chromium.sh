#!/usr/bin/env bash
# Installs Debian's Chromium, in which the report is tested, unless there is one. Needs root.
set -euo pipefail

if ! command -v chromium >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium
fi >&2
