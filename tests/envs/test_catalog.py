import pytest

from harness import UserError, get_all_environments, get_num_actions


def test_the_core_ids_exist_in_the_wider_list():
    core, everything = get_all_environments(), get_all_environments(registry=True)
    assert len(set(core)) == 20
    assert {*core, "BabyAI-GoToLocal-v0"} < set(everything)
    assert "CartPole-v1" not in everything


def test_actions_that_a_task_needs():
    for env_id in get_all_environments():
        assert get_num_actions(env_id) == (7 if "DoorKey" in env_id or "Multi" in env_id else 3)
    assert get_num_actions("CartPole-v1") == 2
    with pytest.raises(UserError, match="Box"):
        get_num_actions("Pendulum-v1")
