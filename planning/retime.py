"""How quickly a swing may be played, so that a failure stops short of a collision.

If a joint jams, the other three run on until the IMUs have shown it and they have braked, and the
arm leaves its path by as much as that joint would have turned meanwhile. So a swing is slowed
wherever there is less room than that, and wherever the pack or the grip could not bear it.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from config.tuning.control import Landing, Swinging, Touch, Tracking
from planning.grip import GripLoad
from planning.kernels.layout import POLE
from planning.model import USUAL_SAG_DEG, RobotModel
from planning.motion import TICK_S, Array, Swing, tick_count
from planning.outline import Outline
from planning.scene import SIGHT, Scene

SAMPLES = 80
AIM = 0.985, 1.0  # of the grip's limits: a path that ends up over one is slowed as a whole


def retimed(scene: Scene, model: RobotModel, swing: Swing, feeling: bool) -> tuple[Array, int]:
    """The joints' angles at each tick, and how many of the last are slow enough to feel by."""
    seconds = np.linspace(0, swing.duration, SAMPLES)
    ringing_s = Tracking.RINGING_ROWS * TICK_S  # a shorter swing would set the arm swaying
    rates = _safe_rates(scene, model, swing, seconds).clip(max=swing.duration / (2 * ringing_s))
    chain = scene.mechanism.chain
    grips = chain.free_grip(swing.at(seconds)[0], swing.holder, 0.0)[:, :2]
    speeds = np.hypot(*np.gradient(grips, seconds, axis=0).T).clip(1e-9)
    within = Touch.LANDING_M if feeling else Landing.LIFT_M / 2
    fastest = Touch.SPEED_M_S if feeling else Landing.KNOCK_M_S
    near = max(0, SAMPLES - _final_approach(grips, within) - 1)
    rates[near:] = np.minimum(rates, fastest / speeds)[near:]
    rates = _smoothed(scene, model, swing, seconds, rates)
    elapsed = np.concatenate([[0], np.cumsum(2 * seconds[1] / (rates[1:] + rates[:-1]))])
    ticks = np.linspace(0, elapsed[-1], tick_count(elapsed[-1]) + 1)
    piece = np.minimum(np.searchsorted(elapsed, ticks, side="right") - 1, SAMPLES - 2)
    into, slope = ticks - elapsed[piece], (np.diff(rates) / np.diff(elapsed))[piece]
    times = seconds[piece] + into * (rates[piece] + slope * into / 2)
    # A sudden change from braking to speeding up would jolt the arm.
    padded = np.pad(times, 3, mode="reflect", reflect_type="odd")
    path = swing.at(np.convolve(padded, np.bartlett(9)[1:-1] / 4, "valid"))[0]
    return path, feeling * _final_approach(chain.free_grip(path, swing.holder, 0.0), within)


def demand(scene: Scene, holder: int, path: Array) -> GripLoad:
    """The worst that a path asks of its holder. The servos smooth over two ticks either way."""
    angles = np.pad(path, ((2, 2), (0, 0)), mode="edge")
    speeds = (angles[3:-1] - angles[1:-3]) / (2 * TICK_S)
    accelerations = (angles[4:] - 2 * path + angles[:-4]) / (2 * TICK_S) ** 2
    poses = scene.bare.survey(path, holder, 0.0, 0.0, (speeds, accelerations), apart=())
    return scene.grip.worst(poses["force"], poses["moment"])


def free_share(scene: Scene, holder: int, holder_at: float, poses: Array, strays: Array) -> Array:
    """How much of each of `strays` can be added to `poses` before any part touches anything."""
    scene = scene.only(scene.pieces["speed"] == 0).near(holder_at, holder_at, 0.0, 0.0)
    shares = np.linspace(0, 1, 4)
    angles = poses[..., None, :] + shares[:, None] * strays[..., None, :]
    # Neighbouring bodies are as near to each other at any angle.
    gaps = scene.survey(angles, holder, holder_at, apart=(2, 3, 4))["gap"]
    gaps[..., POLE] = unsupported_gaps(scene, holder, angles)
    gaps = gaps.swapaxes(-1, -2)
    kept = np.array(Swinging.SPARE_M)[:, None]
    spare = gaps - np.minimum(kept, gaps[..., :1] - abs(gaps[..., :1]) / 2)
    before, after = spare[..., :-1], spare[..., 1:]
    touches = shares[:-1] + shares[1] * before.clip(0) / np.maximum(before - after, 1e-9)
    return np.asarray(np.where(after < 0, touches, 1.0).min(axis=(-1, -2)))


def unsupported_gaps(scene: Scene, holder: int, angles: Array) -> Array:
    """To the pole, in each pose in which a bare part would meet it before a support does."""
    parts = tuple(part for part in scene.mechanism.outline.parts if part.name != "support")
    both = scene.bare, Scene(replace(scene.mechanism, outline=Outline(parts)))
    whole, bare = (each.survey(angles, holder, 0.0, apart=())["gap"][..., POLE] for each in both)
    return np.where(whole < bare - 0.001, SIGHT, bare)


def _final_approach(grips: Array, within: float) -> int:
    """For how many of its last places the open gripper has come near the pole to stay."""
    heights = grips[::-1, 1]
    return int(min(np.logical_and.accumulate(heights < within).sum(), heights.argmax() + 1))


def _safe_rates(scene: Scene, model: RobotModel, swing: Swing, seconds: Array) -> Array:
    """The share of its planned speed that the swing may have at each of `seconds`."""
    angles, speeds, _ = swing.at(seconds)
    reaction_s = Swinging.REACTION_S + model.lag
    # At full speed a joint's run is what it has just turned; slowed, it is nearer its speed now.
    run, lately = speeds * reaction_s, angles - swing.at(seconds - reaction_s)[0]
    run = np.where(abs(lately) > abs(run), lately, run)
    lag = run + Swinging.UNNOTICED_RAD * np.sign(run)
    strays = -lag[:, :, None] * np.eye(4)
    free = free_share(scene, swing.holder, swing.holder_at, angles[:, None], strays)
    allowed = np.maximum(free * abs(lag) - Swinging.UNNOTICED_RAD, 2 * Swinging.UNNOTICED_RAD)
    rates = (allowed / np.maximum(abs(run), 1e-9)).min(1).clip(max=1)
    ahead = seconds - seconds[:, None]
    # A stop at any place begins a little before it.
    begins = (ahead >= 0) & (ahead <= rates * reaction_s + seconds[1] / 2)
    return np.asarray(np.where(begins, rates, 1).min(1))


def _smoothed(scene: Scene, model: RobotModel, swing: Swing, seconds: Array, rates: Array) -> Array:
    """No more than `rates`, and changing only as the servos and the holder's grip can bear."""
    angles, speeds, accelerations = swing.at(seconds)
    still = 0 * speeds
    # Each load is one part at rest, one that grows with the rate squared, and one with its change.
    motions = np.array([still, speeds, still]), np.array([still, accelerations, speeds])
    poses = scene.bare.survey(angles, swing.holder, np.zeros((3, 1)), 0.0, motions, apart=())
    torques, forces, moments = poses["torque"], poses["force"], poses["moment"]
    inertia = np.maximum(abs(torques[2] - torques[0]).max(1), 1e-3)
    spare_torque = Swinging.RETIMING_SHARE * scene.mechanism.stall_torque
    # A soft arm rings if its speed changes quickly.
    softness = max(1.0, np.degrees(model.each("stall_sag").max()) / USUAL_SAG_DEG)
    fastest_change = (np.minimum(spare_torque / inertia, 4) / softness).tolist()

    (most_moment, most_slide), own_moment = scene.grip.most.times(AIM), scene.grip.own_moment
    sliding = forces / most_slide - scene.grip.pressing(moments) + own_moment
    limits = [
        (np.maximum(most - load[0], 0.01 * most), load[1] - load[0], load[2] - load[0])
        for load, most in ((moments, most_moment), (sliding, own_moment))
    ]
    squares = np.minimum(rates, _within_pack(model, torques[0], torques[1] - torques[0])) ** 2
    for spare, swinging, _ in limits:
        squares = np.minimum(squares, spare / np.maximum(swinging, 1e-9))
    squares, rows = squares.tolist(), np.array(limits).transpose(2, 0, 1).tolist()
    for way in (1, -1):
        for last, this in pairwise(range(SAMPLES)[::way]):
            change, square = fastest_change[this], min(squares[last], squares[this])
            for spare, swinging, hastening in rows[this]:
                left = max(spare - swinging * square, 0)
                change = min(change, left / max(way * hastening, 1e-9))
            squares[this] = min(squares[this], squares[last] + 2 * seconds[1] * change)
    return np.sqrt(squares)


def _within_pack(model: RobotModel, resting: Array, swinging: Array) -> Array:
    """The rates at which the joints, and the holder's stalled jaw, draw what the pack can give.

    Slowing takes away only the torque of swinging. Where the robot's weight alone asks too much,
    it goes at the rate that asks least.
    """
    pack, rates = model.robot.endurance, np.linspace(0.3, 1, 15)
    most_amps = min(pack.pack_max_a, pack.most_sag_v / pack.pack_resistance_ohm)
    torques = abs(resting + rates[:, None, None] ** 2 * swinging) + model.each("friction")
    stalls = 1 + np.minimum(torques / model.each("stall_torque"), 1).sum(-1)
    bearable = stalls <= np.maximum(most_amps / pack.servo_stall_a, stalls.min(0))
    return np.asarray((rates[:, None] * bearable).max(0))
