"""How long a new process waits for its envs. Nothing is imported before it is timed."""

import os
import time


def start_seconds(env_id: str, cache: str = "") -> tuple[float, float]:
    """Importing the libraries, then `make_vec` of 256 envs up to the end of the first step."""
    if cache:
        os.environ["HARNESS_CACHE_DIR"] = cache
    start = time.perf_counter()
    from harness import make_vec

    imported = time.perf_counter()
    envs = make_vec(env_id, 256, "native")
    envs.reset(seed=0)
    envs.step([0] * 256)
    return imported - start, time.perf_counter() - imported
