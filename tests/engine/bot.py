"""BabyAI's own bot, as a driver that never hangs or raises."""

import random

from minigrid.core.actions import Actions
from minigrid.utils.baby_ai_bot import BabyAIBot, DisappearedBoxError

from tests.engine.planner import Planner

SUBGOALS_PER_STEP = 200


class Bot:
    """Follows the mission. Where the bot is at a loss, the `Planner` finishes the episode."""

    def __init__(self, env, seed, noise=0.1):
        self.env = env.unwrapped
        self.chance = random.Random(seed)
        self.noise = noise
        self.planner = Planner(env, seed, noise=0)
        self.bot = self.action = None

    def __call__(self):
        if self.env.step_count == 0:
            self.bot, self.action, self.planner.patience = BabyAIBot(self.env), None, 0
            self.bot.stack = _Subgoals(self.bot.stack)
            if self.env.carrying:  # The bot would search in vain for what it holds already.
                del self.bot.stack[-2:]
                self.bot.prev_carrying = self.env.carrying
        self.action = self._advised()  # Even before a random action: the bot must see every step.
        if self.chance.random() < self.noise:
            self.action = self.chance.randrange(len(Actions))
        return self.action

    def _advised(self):
        if self.bot is not None:
            self.bot.stack.looks = 0
            try:
                return int(self.bot.replan(self.action))
            except (AssertionError, DisappearedBoxError, TimeoutError):
                self.bot = None
        return self.planner()


class _Subgoals(list):
    """The bot's stack, which stops a `replan` that would go round for ever."""

    looks = 0

    def __getitem__(self, index):
        self.looks += 1
        if self.looks > SUBGOALS_PER_STEP:
            raise TimeoutError
        return super().__getitem__(index)
