from tests.runtime.sequences import explore


def test_no_sequence_drops_the_robot_or_fools_status():
    tally = explore(number=1, sequences=3, steps=3)
    assert {"mount", "climb", "down"} <= {command for command, _ in tally}, tally
    assert any(ending == "host-crashed" for _, ending in tally)
