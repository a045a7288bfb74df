"""The user's hand, held just under the robot. It carries nothing unless the robot drops into it."""

import mujoco

from simulation.world_format import HandState

HELD_BODY = "a2"
GAP_M = 0.025  # more than a sound robot's middle link sags while it tests a grip
SOFTNESS_S = 0.03


def add_hand(spec: mujoco.MjSpec) -> None:
    spec.add_equality(
        name="hand",
        type=mujoco.mjtEq.mjEQ_WELD,
        objtype=mujoco.mjtObj.mjOBJ_BODY,
        name1="world",
        name2=HELD_BODY,
        active=False,
        solref=[SOFTNESS_S, 1],
    )


class Hand:
    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self._model, self._data, self._body = model, data, data.body(HELD_BODY)
        self._grasp = model.equality("hand").id
        self.state: HandState | None = None  # None while it is not there

    def take_away(self) -> None:
        self.restore(None)

    def hold_under(self) -> None:
        self.state = self.state or HandState(float(self._body.xipos[0]) - GAP_M)

    def watch(self) -> None:
        state = self.state
        if state and not state.caught and self._body.xipos[0] < state.height_m:
            self.restore(HandState(state.height_m, caught=True))

    def restore(self, state: HandState | None) -> None:
        """A hand that has caught the robot holds it where it now is."""
        self.state = state
        self._model.eq_data[self._grasp, :10] = [0, 0, 0, *self._body.xpos, *self._body.xquat]
        self._data.eq_active[self._grasp] = bool(state and state.caught)
