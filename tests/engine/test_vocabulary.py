import zlib

import gymnasium
import pytest

from harness.engine import vocabulary
from harness.engine.vocabulary import FIRST_UNKNOWN, MISSION_LENGTH, WORDS, tokenize
from harness.envs.catalog import get_all_environments


def test_ids_never_change():
    tokens = tokenize("Get to the green goal square, then")
    assert tokens[:9].tolist() == [28, 51, 49, 3, 14, 48, 1, 50, 0]
    assert zlib.crc32(" ".join(WORDS[:58]).encode()) == 655134530
    assert len(set(WORDS)) == len(WORDS) <= FIRST_UNKNOWN


def test_unknown_words_have_fixed_ids_in_the_reserved_block():
    assert tokenize("dragon 鍵")[:3].tolist() == [100, 88, 0]
    ids = {int(tokenize(f"word{number}")[0]) for number in range(1000)}
    assert ids == set(range(FIRST_UNKNOWN, vocabulary.VOCABULARY_SIZE))


def test_the_longest_babyai_mission_fits_and_longer_ones_are_cut():
    put = "put the red ball in front of you next to the blue box in front of you"
    longest = f"{put} and {put} after you {put} and {put}"
    assert len(longest.split()) == MISSION_LENGTH
    assert [WORDS[token] for token in tokenize(longest)] == longest.split()
    assert (tokenize(longest + " again") == tokenize(longest)).all()


def test_shared_arrays_cannot_be_written():
    with pytest.raises(ValueError, match="read-only"):
        tokenize("go")[0] = 1


@pytest.mark.filterwarnings("ignore:.*out of date")
def test_every_word_of_minigrid_is_known():
    for env_id in get_all_environments(registry=True):
        if "WFC" not in env_id:
            env = gymnasium.make(env_id)
            for seed in range(3):
                mission = env.reset(seed=seed)[0]["mission"]
                assert tokenize(mission).max() < FIRST_UNKNOWN, mission
