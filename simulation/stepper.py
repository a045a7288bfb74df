"""The inner loop of the physics, as machine code: drive the motors, step MuJoCo, read the IMUs."""

import ctypes
from typing import Any

import mujoco
import numpy as np

from config.errors import InputError
from config.parts import BODIES, GRIPPERS
from native.kernel import call_c, kernel
from native.library import bind
from simulation.servos import drive_motors
from simulation.springs import TIMESTEP_S

PACK_STEPS = 5  # between looks at the battery's current, and so the most that are run at once
PADDED = "pads", "jaw1", "jaw-1"  # the bodies of a gripper
IMU_FIGURES = 6 * len(BODIES)  # the model's sensors begin with these, and end with contact counts

_LIBRARY = ctypes.CDLL(mujoco._functions.__file__)
_MJ_STEP = ctypes.cast(_LIBRARY.mj_step, ctypes.c_void_p).value


class Stepper:
    """One of its steps is two of MuJoCo's."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, motors: np.ndarray) -> None:
        ctypes.c_void_p.in_dll(_LIBRARY, "mjcb_time").value = None  # or it times each of its stages
        self._addresses = _MJ_STEP, model._address, data._address
        self._blow_ups = data.warning.number[int(mujoco.mjtWarning.mjWARN_BADQACC) :]
        self._felt = np.zeros((PACK_STEPS, IMU_FIGURES))
        self._impulses = np.zeros((len(GRIPPERS), 6))
        pads = np.array([[model.body(f"{name}.{part}").id for part in PADDED] for name in GRIPPERS])
        state = data.qpos, data.qvel, data.ctrl, model.dof_frictionloss, data.sensordata
        self._run = bind(_run, motors, *state, self._felt, data.cfrc_ext, pads, self._impulses)
        self.has_bare_contact = False  # one with no pad in it

    def run(self, steps: int) -> np.ndarray:
        """What the IMUs felt in each step that was taken. A bare contact ends them early."""
        taken = self._run(*self._addresses, min(steps, PACK_STEPS))
        # MuJoCo would carry on from its starting pose, and report a climb that never happened.
        if self._blow_ups[0]:
            raise InputError(
                "The simulation became unstable. Check that the outlines, masses and servo figures "
                "in the robot and build files are those of a robot that could be built."
            )
        self.has_bare_contact = taken < 0
        return self._felt[: abs(taken)]

    def take_wrenches(self, seconds: float) -> list[list[float]]:
        """The mean on each gripper's pads, since they were taken that long ago."""
        impulses, self._impulses[:] = self._impulses.tolist(), 0.0
        return [[figure / seconds for figure in each] for each in impulses]


@kernel
def _run(
    motors: Any,
    qpos: Any,
    qvel: Any,
    ctrl: Any,
    frictionloss: Any,
    sensors: Any,
    felt: Any,
    wrenches: Any,
    pads: Any,
    impulses: Any,
    mj_step: int,
    model: int,
    data: int,
    steps: int,
) -> int:
    """Returns the steps that were taken, as a negative number if the last had a bare contact."""
    for step in range(steps):
        drive_motors(motors, qpos, qvel, ctrl, frictionloss)
        for figure in range(IMU_FIGURES):
            felt[step, figure] = 0.0
        # An IMU gets the mean of both, since one instant would alias the knocks of free play.
        for _ in range(2):
            call_c(mj_step, model, data)
            for figure in range(IMU_FIGURES):
                felt[step, figure] += sensors[figure] / 2
            for side, part in np.ndindex(pads.shape):
                for figure in range(6):
                    impulses[side, figure] += wrenches[pads[side, part], figure] * TIMESTEP_S
        contacts, on_pads = sensors[-3], sensors[-2] + sensors[-1]
        if contacts > on_pads:
            return -(step + 1)
    return steps
