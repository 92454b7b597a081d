"""Records the games that a person plays in a window."""

import logging
from contextlib import suppress
from itertools import count
from os import PathLike

from minigrid.core.actions import Actions
from minigrid.minigrid_env import MiniGridEnv

from harness.envs.single import env_from_config
from harness.episodes.saving import Saver, first_new_seed
from harness.episodes.store import GameStore
from harness.episodes.take import Take, setting_of
from harness.errors import UserError
from harness.training.playback import picture_of
from harness.viz.film import Picture, draw, next_key, open_window

ACTION_KEYS = {
    "left": Actions.left,
    "right": Actions.right,
    "up": Actions.forward,
    "page up": Actions.pickup,
    "tab": Actions.pickup,
    "page down": Actions.drop,
    "left shift": Actions.drop,
    "space": Actions.toggle,
    "return": Actions.done,
    "enter": Actions.done,
}
_HELP = (
    "Left, Right: turn. Up: forward. Tab or Page Up: pick up. Left Shift or Page Down: drop.\n"
    "Space: toggle. Enter: done. Backspace: give up this game. Escape: quit.\n"
    "When a game ends, Y keeps it and N drops it."
)

logger = logging.getLogger(__name__)


class _Quit(Exception):
    """The person pressed Escape, or closed the window."""


def record_person(env_id: str, folder: str | PathLike[str], seed: int | None = None) -> str:
    """Offers the levels from `seed` on, until the person quits. Returns a summary."""
    config = {"env": env_id}
    with env_from_config(config) as env:
        if not isinstance(env.unwrapped, MiniGridEnv):
            raise UserError(
                f"Only MiniGrid and BabyAI envs can be played, and {env_id} is neither."
            )
        saver = Saver(GameStore.for_adding(folder, setting_of(env, config)), "human")
        with open_window("Playing needs one; harness.demos records without."), suppress(_Quit):
            logger.info(_HELP)
            for level in count(first_new_seed(saver.store) if seed is None else seed):
                take = Take(env, level)
                if _is_played_out(take) and _is_kept(take):
                    saver.keep(take.game())
                    saver.save()
    return saver.describe()


def _is_played_out(take: Take) -> bool:
    logger.info("Level %d: %s", take.seed, take.mission)
    while not take.is_over:
        key = _ask(picture_of(take.env), f"{take.mission} (step {len(take.rewards)})")
        if key == "backspace":
            return False
        if key in ACTION_KEYS and take.env.action_space.contains(int(ACTION_KEYS[key])):
            take.step(int(ACTION_KEYS[key]))
    return True


def _is_kept(take: Take) -> bool:
    question = f"Return {sum(take.rewards):.3f} after {len(take.rewards)} steps. Keep it? Y or N"
    logger.info(question)
    picture = picture_of(take.env)
    while (key := _ask(picture, question)) not in ("y", "n", "backspace"):
        pass
    return key == "y"


def _ask(picture: Picture, title: str) -> str:
    draw(picture, title)
    if (key := next_key()) in (None, "escape"):
        raise _Quit
    return str(key)
