"""Missions as token ids, the same in every process and release."""

import re
from functools import lru_cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

# A word's id is its index. Stored policies depend on the ids: append, never insert or reorder.
# fmt: off
WORDS = (
    "", ",",
    "red", "green", "blue", "purple", "yellow", "grey",
    "wall", "floor", "door", "key", "ball", "box", "goal", "lava", "object",
    "a", "after", "and", "at", "avoid", "behind", "end", "fetch", "find", "from", "front", "get",
    "go", "hallway", "in", "left", "matching", "maze", "must", "near", "next", "of", "on", "open",
    "opening", "pick", "put", "reach", "right", "room", "rooms", "square", "the", "then", "to",
    "traverse", "unlock", "up", "use", "you", "your",
)
# fmt: on
PADDING = 0
VOCABULARY_SIZE = 128
FIRST_UNKNOWN = 80
"""Words outside `WORDS` are hashed onto the ids from this one up."""

MISSION_LENGTH = 72
"""BabyAI's longest mission: "A and B after you C and D", each part a "put X next to Y" whose two
objects take seven words ("the red ball in front of you"): 4 * (3 + 2 * 7) + 4."""

_IDS = {word: index for index, word in enumerate(WORDS)}
_TOKEN = re.compile(r"\w+|[^\w\s]")


@lru_cache(maxsize=4096)
def tokenize(text: str) -> NDArray[np.uint8]:
    """The ids of the first `MISSION_LENGTH` words and punctuation marks, padded; case is ignored.

    The array is shared between callers, so it is read-only.
    """
    words = _TOKEN.findall(text.lower())[:MISSION_LENGTH]
    tokens = np.full(MISSION_LENGTH, PADDING, np.uint8)
    tokens[: len(words)] = [_word_id(word) for word in words]
    tokens.flags.writeable = False
    return tokens


def _word_id(word: str) -> int:
    if word in _IDS:
        return _IDS[word]
    return FIRST_UNKNOWN + crc32(word.encode()) % (VOCABULARY_SIZE - FIRST_UNKNOWN)
