"""What the threads beside the service's loop may do."""

import pcrobot
from runtime.resuming import Earlier
from runtime.session import open_session
from service.loop.requests import check_way


def test_trying_a_way_leaves_the_physics_to_the_loop(robot, tmp_path):
    """MuJoCo crashes if two threads step it."""
    world = tmp_path / "world.json"
    pcrobot.mount("paper-multistep", sim=True, world=world)
    earlier = Earlier.find(True, world)
    with open_session(robot, sim=True, world=world) as session:
        before_s = session.clock.now()
        check_way(session, earlier.going_to(1.2, known_map=True), earlier)
        assert session.clock.now() == before_s
