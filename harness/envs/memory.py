"""Refuses a batch of envs that would not fit in memory."""

import psutil

from harness.errors import UserError


def require_memory(num_envs: int, bytes_per_env: int) -> None:
    available = psutil.virtual_memory().available
    if num_envs * bytes_per_env > available:
        raise UserError(
            f"num_envs: {num_envs:,} of these envs need {num_envs * bytes_per_env / 1e9:,.1f} GB, "
            f"and {available / 1e9:,.1f} GB are free: room for {available // bytes_per_env:,}."
        )


def check_memory(needed: int, subject: str, advice: str) -> None:
    available = psutil.virtual_memory().available
    if needed > available:
        raise UserError(
            f"{subject} needs {needed / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB are "
            f"free. {advice}"
        )
