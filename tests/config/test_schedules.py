from harness import LinearSchedule, make_callable


def test_make_callable():
    assert make_callable(abs) is abs
    assert make_callable(0.5)(100) == 0.5
    assert make_callable("abs")() == "abs"
    assert [each(-2) for each in make_callable([1, abs])] == [1, 2]


def test_linear_schedule_holds_its_end():
    schedule = LinearSchedule(start=1.0, end=0.1, frames=100)
    assert [schedule(frames) for frames in (0, 50, 100, 1000)] == [1.0, 0.55, 0.1, 0.1]
