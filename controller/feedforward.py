"""How far past its goal a servo must be sent, to get there under load."""

from typing import Any

import numpy as np

from config.tuning.control import Learning
from native.kernel import kernel
from native.library import bind
from planning.model import RobotModel
from planning.motion import Array

PRIOR = np.diag(np.array(Learning.DOUBTS) ** 2)


class Feedforward:
    """A servo's torque grows with its error, so the error for a given load can be added first.

    What the model gets wrong (a horn a degree off, a heavier battery, a tired motor) is learnt as
    a trim, by least squares, from what the IMUs see while a gripper is in the air.
    """

    def __init__(self, model: RobotModel) -> None:
        self._model = model
        self._fit = np.zeros((4, len(PRIOR)))
        self._covariance = np.tile(PRIOR, (4, 1, 1))
        self._covariance[:, 1, 1] += [joint.compliance_doubt**2 for joint in model.joints]
        self._learn = bind(_learn, self._fit, self._covariance, np.zeros(len(PRIOR)))

    @property
    def trims(self) -> tuple[tuple[float, ...], ...]:
        return tuple(map(tuple, self._fit.tolist()))

    def recall(self, trims: tuple[tuple[float, ...], ...]) -> None:
        """Start from what an earlier climb learnt."""
        if np.shape(trims) == self._fit.shape:
            self._fit[:] = trims

    def doubt(self, torques: Array, speeds: Array) -> Array:
        """How far from its path the model's own errors may leave a sound joint."""
        return Learning.MODEL_ERROR * abs(self.lead(torques, speeds)) + self._model.unforeseen

    def relearn(self, joint: int, error: float, angles: Array, torques: Array) -> None:
        """A joint has come to rest this far from its goal, despite its trim."""
        self._covariance[joint] += Learning.SURPRISE * PRIOR
        untrimmed = error - self.trim(angles, torques)[joint]
        self.learn(joint, untrimmed, angles[joint], torques[joint], 0.0, 0.0)

    def lead(self, torques: Array, speeds: Array) -> Array:
        """The error at which the model's servos give these torques at these speeds."""
        way = np.tanh(speeds / Learning.CREEP_RAD_S)
        effort = torques + way * self._model.friction(torques)
        error = effort * self._model.each("compliance") + self._model.each("drag") * speeds
        return error + self._model.each("slack") * np.tanh(effort / Learning.PLAY_TAKEN_UP_NM)

    def load(self, torques: Array, speeds: Array) -> Array:
        """The share of each servo's torque-speed line that is used."""
        shares = torques / self._model.each("stall_torque")
        return np.maximum(abs(shares), abs(shares + speeds / self._model.each("free_speed")))

    def trim(self, angles: Array, torques: Array) -> list[float]:
        largest, trims = Learning.LARGEST_TRIM_RAD, []
        rows = zip(self._fit.tolist(), angles.tolist(), torques.tolist(), strict=True)
        for (offset, per_torque, per_angle, _), angle, torque in rows:
            error = offset + per_torque * torque + per_angle * angle
            trims.append(-min(max(error, -largest), largest))
        return trims

    def learn(
        self, joint: int, error: float, angle: float, torque: float, speed: float, doubt: float
    ) -> None:
        """`error` is how far the joint would have been from `angle` with no trim."""
        noise = Learning.MEASUREMENT_RAD**2 + (Learning.SHARED_ERROR * doubt) ** 2
        self._learn(joint, error, noise, torque, angle, speed)


@kernel
def _learn(
    fits: Any,
    covariances: Any,
    spread: Any,
    joint: int,
    error: float,
    noise: float,
    torque: float,
    angle: float,
    speed: float,
) -> None:
    """One step of recursive least squares."""
    fit, covariance, terms = fits[joint], covariances[joint], (1.0, torque, angle, speed)
    for i in range(4):
        spread[i] = 0.0
        for k in range(4):
            spread[i] += covariance[i, k] * terms[k]
        noise += spread[i] * terms[i]
        error -= fit[i] * terms[i]
    for i in range(4):
        fit[i] += spread[i] / noise * error
        for k in range(4):
            covariance[i, k] += PRIOR[i, k] * Learning.FORGETTING - spread[i] * spread[k] / noise
