"""Records the games that BabyAI's bot wins."""

from itertools import count
from os import PathLike

import gymnasium
from minigrid.envs.babyai.core.roomgrid_level import RoomGridLevel

from harness.envs.bot import BoundedBot
from harness.envs.single import env_from_config
from harness.episodes.games import Game
from harness.episodes.saving import Saver, counted, first_new_seed
from harness.episodes.store import GameStore
from harness.episodes.take import Take, setting_of
from harness.errors import UserError

MOST_FAILURES_IN_A_ROW = 50


def record_bot(
    env_id: str, folder: str | PathLike[str], episodes: int, seed: int | None = None
) -> str:
    """Plays the levels from `seed` on until `episodes` are won. Returns a summary."""
    config = {"env": env_id}
    with env_from_config(config) as env:
        if not isinstance(env.unwrapped, RoomGridLevel):
            raise UserError(f"The bot plays only BabyAI levels, and {env_id} is not one.")
        store = GameStore.for_adding(folder, setting_of(env, config))
        levels = count(first_new_seed(store) if seed is None else seed)
        skipped = 0
        with Saver(store, "bot") as saver:
            for _ in range(episodes):
                for _ in range(MOST_FAILURES_IN_A_ROW):
                    # Unwrapped: Gymnasium's checker does not survive a first reset that fails.
                    if game := _won_game(env.unwrapped, next(levels)):
                        saver.keep(game)
                        break
                    skipped += 1
                else:
                    saver.save()
                    raise UserError(
                        f"The bot failed {MOST_FAILURES_IN_A_ROW} levels of {env_id} in a row, "
                        f"and skipped {skipped:,} in all. {saver.describe()}"
                    )
    return f"{saver.describe()} Skipped {counted(skipped, 'level')} that the bot did not solve."


def _won_game(env: gymnasium.Env, seed: int) -> Game | None:
    try:
        take = Take(env, seed)
    except UserError:  # minigrid would lay this level out for ever.
        return None
    bot, action = BoundedBot(env), None
    while not take.is_over:
        if (action := bot.advise(action)) is None:
            return None
        take.step(action)
    game = take.game()
    return game if game.success else None
