import pcrobot

OLD = b"\x89MCAP0\r\n an earlier flight"


def test_only_a_climb_that_moves_replaces_a_log(tmp_path):
    (log := tmp_path / "a.mcap").write_bytes(OLD)
    flags = {"sim": True, "known_map": True, "pace": "fast", "log": log}
    assert pcrobot.climb("too-big", **flags)["outcome"] == "blocked"
    assert log.read_bytes() == OLD
    assert pcrobot.climb("paper-single-step", **flags)["outcome"] == "reached"
    assert log.stat().st_size > 10_000 and list(tmp_path.iterdir()) == [log]
