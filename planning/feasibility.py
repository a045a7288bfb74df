"""The one model of whether a real robot can make a move, and how long that takes.

The search, `check`, a user's planner and the executive all ask it. An `Action` that it gives is
played as it stands: nothing else slows a swing, or enlarges an obstacle.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from config.tuning.control import Caution, Grips, Landing, Routing, Supervision
from native.work import remembered
from planning.belief import Action, Belief
from planning.convex import hull
from planning.grip import NO_LOAD, NORMAL, GripLimits, GripLoad
from planning.kernels.layout import OBSTACLE, POLE
from planning.mechanism import Mechanism
from planning.model import RobotModel
from planning.motion import TICK_S, Array, Move, Rest, ease, interpolated
from planning.moves import Finder, Miss, Mover, Step, timetable
from planning.problem import PAPER_PHASE_S, Obstacle, Problem, Stance, Strategy
from planning.pull import Pulls
from planning.retime import demand, free_share, retimed, unsupported_gaps
from planning.scene import Scene
from planning.self_clearance import END_TOLERANCE, joint_ranges, required_joint_margin
from planning.stances import best_arch, gripper_gaps
from planning.swings import find_swing, open_flip, tucked_flip
from planning.validation import Task


class Needs(NamedTuple):
    torques: Array  # that each joint holds in a slow flip
    flip: GripLoad  # that such a flip asks of its holder
    hanging: GripLoad
    flip_proof: float  # times the first of those, that the best stance can prove
    step_proof: float  # and times the second


class Feasibility(Mover):
    """`caution` is 1 as a rule. It is lowered, to a floor, only where there is no other way on."""

    def __init__(self, belief: Belief, caution: float, late_s: float = Caution.LATE_S) -> None:
        super().__init__(belief.problem, belief.pace, belief.rest)
        self.belief, self.caution, self.model = belief, caution, belief.model
        if caution < 0:  # a joint that has lagged may still pull, if there is no other way down
            self.model = self.model.having_learnt(strength=1.0)
        # What is surveyed and still is really there, so some room is kept until the last level.
        is_vague = belief.odometry.own_map or any(each.speed for each in belief.problem.obstacles)
        least = 0.0 if is_vague or caution < 0 else Caution.LEVELS[1]
        least = 1.0 if belief.is_troubled and belief.problem.direction > 0 else least
        self._is_resort = caution <= Caution.LEVELS[-2]
        room = caution if caution == Caution.LEVELS[-1] else max(caution, least)
        self.sigmas = Caution.SIGMAS + room
        self.proof_factor = 1 + (np.array(Caution.PROOF_FACTORS) - 1) * min(1, 1 + caution / 4)
        if caution > 0:
            self.patience = 2 * Routing.MOVES  # a lower level is likelier to find a way
        self.straying = self.model.straying * max(room, 0.0)
        self._late_s = late_s * (not belief.is_astride)
        self.is_desperate = belief.problem.direction < 0 or belief.rest.aloft
        self._known_pulls: dict[tuple[int, bytes], Pulls] = {}

    @cached_property
    def _posed(self) -> Problem:
        return self.belief.model.posed(self.belief.problem)

    @cached_property
    def problem(self) -> Problem:
        """The believed robot, among obstacles that take in its doubts."""
        belief, problem = self.belief, self._posed
        has_choice = self.caution > 0 if problem.direction > 0 else not self._is_resort
        shunned = belief.shunned * (has_choice and (self.caution >= 0 or self.start.aloft))
        avoided = belief.model.experience.avoided(self.caution) + shunned
        cores = (it.likeliest for it in belief.suspects if it.core and self.caution > -1)
        suspects = belief.suspects if has_choice else tuple(cores)
        doubt = belief.odometry.doubt_at(problem.goal) * max(self.caution, 0.0)
        problem = replace(
            problem,
            start=self.start.stance,
            obstacles=tuple(map(self._inflated, problem.obstacles + suspects)),
            bad_seats=problem.bad_seats + avoided,
            floor=problem.floor + min(doubt + 4 * self.straying, problem.start.lower / 6),
            highest=max(problem.highest - doubt * (problem.direction > 0), self.start.stance.upper),
        )
        return with_enough_torque(problem, self.start)

    def again(self, problem: Problem, start: Rest) -> Iterator["Feasibility"]:
        moved = (k for k in (0, 1) if start.stance[k] != self.start.stance[k])
        model = self.belief.model.reseated(*moved)
        for rules in cautions(replace(self.belief, problem=problem, rest=start, model=model)):
            rules.is_desperate &= self.is_desperate  # it counts on no luck for its way back
            yield rules

    @cached_property
    def scene(self) -> Scene:
        """No pull can prove a great twist. A last resort leaves it to a grip that should hold."""
        scene, grip = super().scene, self.model.grip_limits()
        has_spare = self.model.allowed(-1.0).slide > _flip_load(scene.mechanism, grip, 1).slide
        is_trusted = has_spare and self._is_resort and self.is_desperate
        return replace(scene, grip=grip._replace(twist=0.0) if is_trusted else grip)

    @cached_property
    def _known(self) -> Scene:
        """The obstacles where they most likely are."""
        belief = self.belief
        obstacles = tuple(belief.placed(each.likeliest) for each in belief.problem.obstacles)
        return Scene.of(replace(self.problem, obstacles=obstacles, ceiling=math.inf))

    def swing_times(self, holder: int, spans: Array) -> Array:
        mechanism, model = self.scene.mechanism, self.model
        known, utmost, hanging = _stances(mechanism, model.fixed, self.scene.grip, holder)
        utmost, hanging = (interpolated(spans, known, table) for table in (utmost, hanging))
        bearable = np.minimum(utmost, self._worth_asking(holder)) / self.proof_factor
        # A stance that is only just enough may not be, when it has really been taken up.
        spare = Caution.STANCE_SPARE ** min(1, 1 + self.caution)
        times = self._slowed(holder, bearable / spare, hanging)
        sag = max(self.straying, model.straying / 4 * (self.caution > -1))  # into the other gripper
        times[abs(spans) < mechanism.strides[0] + Caution.ELBOW_ROOM * sag] = math.inf
        # g1 lands long below g2, and its battery then leaves a pull no room.
        overshoot = Caution.ELBOW_ROOM / 2 * self.straying * (holder == 0)
        times[spans > mechanism.strides[1] - overshoot + 1e-9] = math.inf
        return times

    def first_times(self, rest: Rest, holder: int) -> Array:
        if rest.aloft:
            usual = super().swing_times(holder, np.zeros(1))[0].clip(max=60.0)
            return np.where(holder == rest.holder, usual, math.inf)
        # A seat that has failed is relied on only if the other has too, and more lately.
        proved = rest.holder if rest.proof else None
        failures = [self._failure(rest, gripper) for gripper in (0, 1)]
        trust = [(k == proved, -failures[k]) if failures[k] else (2, 0) for k in (0, 1)]
        if trust[holder] < trust[1 - holder]:
            return np.full(2, math.inf)
        limit, hanging = self._limit(rest, holder), _at_rest(self.scene, holder, rest.angles)
        return np.asarray(self._slowed(holder, np.array([limit]), np.array([hanging]))[0])

    def make(self, rest: Rest, step: Step, find: Finder = find_swing) -> Action | Miss:
        """The move as it will be played, or why it cannot be."""
        holder = 1 - step.gripper
        usual = self.holding(rest, holder)
        hanging = _at_rest(usual, holder, rest.angles)
        if (margin := usual.grip.most.margin_over(hanging)) < 1:
            return Miss("proof", 1 / max(margin, 0.1) - 1)
        lands = step.pose is None
        scenes = [self._sparing(usual, rest, step, hanging), usual]
        # Back from a look, the holder's joint lifts the whole arm as it turns, so it is tucked in.
        if lands and rest.aloft and not usual.is_moving:
            after = rest.stance.moved(step.gripper, step.target)
            step = replace(step, pose=best_arch(usual, after, (rest.time,)))  # not a folded one
            if scenes[0] and after.upright != rest.stance.upright:
                tucked = self._sparing(scenes[0], rest, step, hanging)
                scenes = [tucked, *scenes * (self.caution < 0)]
        for scene in filter(None, scenes):
            if isinstance(move := self._move(scene, rest, step, find), Miss):
                continue
            # In an arch at the joints' limits, no pull could be made.
            if lands and self.caution > 0 and not any(self._pulls(move.rest, step.gripper).utmost):
                return Miss("seat", abs(step.target - rest.stance[holder]))
            made = self._timed(scene, move, lands)
            if rest.aloft or len(made.path) * TICK_S <= 4 * PAPER_PHASE_S:
                return self.checked(rest, made)
        # A grip creeps, if it is so long near its limit.
        return move if isinstance(move, Miss) else Miss("proof", Caution.SWINGING_SHARE)

    def _timed(self, scene: Scene, move: Move, lands: bool) -> Action:
        """What a lower caution has taken off the margins, it makes up by landing gently."""
        gap = gripper_gaps(scene, move.gripper, np.array([move.target]))[0]
        is_tight = gap < scene.clearance + 2 * (self.model.straying - self.straying) - 0.001
        feels = lands and (self.belief.doubts(move.target) or (is_tight and not scene.is_moving))
        path, slow = retimed(replace(self._known, grip=scene.grip), self.model, move.swing, feels)
        return Action(**vars(move), path=path, caution=self.caution, lands=lands, feeling_rows=slow)

    def bent(self, action: Action) -> Action | Miss:
        """An action that was planned earlier, from the way that the robot has come to stand."""
        rest, problem, holder = self.start, self.problem, action.holder
        holder_at, end = rest.stance[holder], action.path[-1]
        target = action.target + holder_at - action.swing.holder_at
        if abs(rest.angles - action.path[0]).max() > Caution.BENDING_RAD:
            return Miss("seat", 0.0)
        if math.isinf(self.first_times(rest, holder).min()):
            return Miss("proof", 0.0)
        if action.lands:
            span = action.target - holder_at
            target = holder_at + math.copysign(np.clip(abs(span), *problem.strides), span)
            end = self.scene.mechanism.chain.reseat(end, rest.stance.moved(1 - holder, target))
            must_feel = self.belief.doubts(target) and not action.is_timed  # what slides won't wait
            if not problem.may_grip(target) or (must_feel and not action.feeling_rows):
                return Miss("end", 0.0)
        done = np.linspace(0, 2, len(action.path))[:, None]
        path = action.path + (rest.angles - action.path[0]) * (1 - ease(done))
        path += (end - action.path[-1]) * ease(done - 1)
        lowest, highest = joint_ranges(self.scene.mechanism)  # past which the battery meets a link
        path = path.clip(np.minimum(lowest, path[0]), np.maximum(highest, path[0]))
        swing = replace(action.swing, holder_at=holder_at)
        origin = rest.stance[action.gripper]
        bent = replace(action, path=path, swing=swing, origin=origin, target=target)
        return self.checked(rest, bent)

    def checked(self, rest: Rest, action: Action) -> Action | Miss:
        """With its timetable and its test pull, if the path to be played keeps every limit."""
        holder, holder_at = action.holder, action.swing.holder_at
        scene, path = self.holding(rest, holder), action.path
        for attempt in range(5):
            asked = demand(scene, holder, path).at_least(action.asked)
            if (margin := scene.grip.most.margin_over(asked)) >= 1:
                break
            path = _stretched(path, 1 + 0.04 * 2**attempt)
        else:
            return Miss("proof", 1 / margin - 1)

        loosen, clamp = self.problem.jaw_times(self.pace)
        wait = max(0.0, action.phase("loosen").start - rest.time) * scene.is_moving
        loosen, clamp = loosen * (not rest.aloft), clamp * action.lands
        phases = timetable(rest.time, wait, loosen, (len(path) - 1) * TICK_S, clamp)
        feeling_rows = round(action.feeling_rows * len(path) / len(action.path))
        free = path[: len(path) - feeling_rows * (not action.lands)]
        lift_off = phases[-3].start
        times = [rest.time, *lift_off + TICK_S * np.arange(len(free)), phases[-1].end]
        poses = scene.survey(np.vstack([free[0], free, free[-1]]), holder, holder_at, times)
        gaps, nearest = poses["gap"], poses["gap"][:, OBSTACLE].argmin()
        into_pole = min(gaps[[0, -1], POLE].min(), 0.0) - gaps[:, POLE].min()
        bare = unsupported_gaps(scene, holder, path)
        lacks = {
            "obstacle": scene.clearance - gaps[nearest, OBSTACLE] - 0.001,
            "pole": max(into_pole - 0.001, min(2 * self.straying, bare[0]) - bare.min()),
            "joint margin": required_joint_margin(scene.mechanism, path[[0, -1]])
            - poses["play"].min()
            - END_TOLERANCE,
        }
        for fault, lack in lacks.items():
            if lack > 0:
                return Miss(fault, float(lack), int(poses["owner"][nearest]))

        # No test can be made while a gripper is in the air, so that one must serve what follows.
        flip = _flip_load(scene.mechanism, self.scene.grip, holder)
        onward = flip.times(1 + Caution.SWINGING_SHARE).at_most(self.safely_borne(holder))
        if action.lands:  # to press a gripper onto the pole levers a holder that is below it
            pressing = Landing.PRESSING if action.target > holder_at else 1.0
            onward = _at_rest(scene, holder, path[-1]).times([pressing, 1.0])
        wanted = asked.at_least(onward.at_most(scene.grip.most)).times(self.proof_factor)
        proof = rest.proof if rest.holder == holder else None
        pull = None
        if not rest.aloft and not (proof and proof.margin_over(wanted) >= 1):
            pulls = self._pulls(rest, holder)
            pull = pulls.to_prove(wanted, gently=False)
            other_at = rest.stance[1 - holder]
            room = free_share(self._known, 1 - holder, other_at, rest.angles, pulls.throw(pull))
            if room < 1 or self.belief.tries >= 2:  # a jaw that is in doubt is not to be thrown
                pull = pulls.to_prove(wanted, gently=True)
            if self.is_desperate and self.caution < 1:  # so what went up can come down again
                pull = replace(pull, lasting=1.0)
        return replace(
            action,
            phases=phases,
            clearance=float(gaps[nearest, OBSTACLE]) + scene.padding,
            path=path,
            feeling_rows=feeling_rows,
            asked=asked,
            pull=pull,
            proof=pull.wanted if pull else proof,
            is_timed=scene.is_moving,
        )

    def needs(self) -> Needs:
        """Of the worse holder, on a bare pole."""
        scene, torques, found = self.scene, np.zeros(4), []
        for holder in (0, 1):
            spans, utmost, hanging = _stances(scene.mechanism, self.model.fixed, scene.grip, holder)
            path = _gentlest_flip(scene.mechanism, scene.grip, holder)
            poses = scene.bare.survey(path, holder, 0.0, apart=())
            torques = np.maximum(torques, abs(poses["torque"]).max(0))
            flip = _at_rest(scene, holder, path)
            provable = utmost / self.proof_factor
            proofs = [(provable / need).min(1) for need in (np.maximum(hanging, flip), hanging)]
            best = [min(each[spans < 0].max(), each[spans > 0].max()) for each in proofs]
            found.append([*flip, *_at_rest(scene, holder, path[[0, -1]]), *-np.array(best)])
        worst = np.max(found, axis=0).tolist()
        return Needs(torques, GripLoad(*worst[:2]), GripLoad(*worst[2:4]), -worst[4], -worst[5])

    def bearable(self, rest: Rest, holder: int) -> GripLoad:
        """What the holder has been seen to bear, or may be by a test pull from this stance."""
        proof = rest.proof if rest.proof and rest.holder == holder else NO_LOAD
        # A pull needs the other gripper to push against.
        gave_at, can_push = self.model.experience.gave_at, not self._failure(rest, 1 - holder)
        gave = gave_at is not None and abs(rest.stance[holder] - gave_at) < Routing.BAD_SEAT_M / 10
        if rest.aloft or ((gave or not can_push) and any(proof) and not self._is_resort):
            return proof
        provable = self._pulls(rest, holder).utmost.at_most(self._worth_asking(holder))
        is_futile = provable.margin_over(_at_rest(self.scene, holder, rest.angles)) < 1
        return proof if is_futile or proof.margin_over(provable) >= 1 else provable

    def _failure(self, rest: Rest, gripper: int) -> int:
        """The number of the latest failure on its present seat, counting from 1, or else 0."""
        has_moved = rest.stance[gripper] != self.start.stance[gripper]
        failed = () if has_moved else self.model.experience.failed
        return max((n for n, each in enumerate(failed, 1) if each == gripper), default=0)

    def _pulls(self, rest: Rest, tested: int) -> Pulls:
        if (key := (tested, rest.angles.tobytes())) not in self._known_pulls:
            self._known_pulls[key] = Pulls(self.scene, self.model, tested, rest.angles)
        return self._known_pulls[key]

    def _sparing(self, scene: Scene, rest: Rest, step: Step, hanging: GripLoad) -> Scene | None:
        """Lower limits that are tried first: few moves need all the torque or grip hoped for."""
        limit, most, holder = scene.mechanism.load_limit, scene.grip.most, 1 - step.gripper
        if step.pose is not None or rest.aloft:  # at full stretch, a stall would drop the arm
            limit *= Caution.STRETCHED_LOAD
            most = most if rest.aloft else most.at_most(self.safely_borne(holder))
        elif rest.stance.moved(step.gripper, step.target).upright != rest.stance.upright:
            limit = min(limit, _enough_torque(self._posed, holder))  # g2 is the lighter to swing
            most = most.at_most(self.safely_borne(holder))
        else:
            most = most.at_most(hanging.times(Caution.BRISKEST_FLIP**2))
        lower = replace(scene.mechanism, load_limit=limit), scene.grip._replace(most=most)
        is_lower = lower != (scene.mechanism, scene.grip)
        return replace(scene, mechanism=lower[0], grip=lower[1]) if is_lower else None

    def safely_borne(self, holder: int) -> GripLoad:
        """A brisk swing sets the arm ringing, and a pull near the limit tips the jaws open."""
        moment, slide = self.model.allowed(0.0)
        safe = min(moment, self.model.grip.rated.moment) / Caution.BRISKEST_FLIP
        return GripLoad(safe, slide).at_least(self._for_flip(holder)).times(1 / self.proof_factor)

    def _worth_asking(self, holder: int) -> GripLoad:
        """A test pull has the last word, so it pays to be hopeful of a flip."""
        flip, hoped = self._for_flip(holder), self.model.allowed(Caution.HOPE)
        # Near its limit a grip may pass by luck, which is worth it only to get down.
        caution = self.caution if self.is_desperate else 1.0
        likely = self.model.allowed(Caution.HOPE * (0.5 - caution))
        if caution <= 0:
            return likely.at_least(flip)
        has_hope = hoped.margin_over(flip) * (1 + Caution.SWINGING_SHARE / 2) > 1
        return likely.at_least(flip.at_most(hoped)) if has_hope else likely

    def _for_flip(self, holder: int) -> GripLoad:
        flip = _flip_load(self.scene.mechanism, self.scene.grip, holder)
        return flip.times(self.proof_factor * (1 + Caution.SWINGING_SHARE / 2))

    def _limit(self, rest: Rest, holder: int) -> GripLoad:
        harder = self._for_flip(0).at_least(self._for_flip(1))
        brisk = harder.times(Caution.BRISKEST_FLIP ** (2 - self.caution))
        limit = self.bearable(rest, holder).at_most(brisk).times(1 / self.proof_factor)
        if rest.aloft:  # it has to land, whatever has been proved
            even = self.scene.mechanism.chain.seated(Stance(0.0, self.problem.strides[1] * 0.7))
            least = _at_rest(self.scene, holder, np.array([rest.angles, even, -even[::-1]]))
            limit = limit.at_least(least.times(1.05 + Caution.LANDING_SPAN * (1 - self.caution)))
        return limit

    def holding(self, rest: Rest, holder: int) -> Scene:
        """Limits are rounded down, so that swings in the open can be used again."""
        limit = self._limit(rest, holder).at_least(GripLoad(0.01, 0.01))
        most = GripLoad(*(1.01 ** math.floor(math.log(each, 1.01)) for each in limit))
        return replace(self.scene, grip=self.scene.grip._replace(most=most))

    def _slowed(self, holder: int, limits: Array, hanging: Array) -> Array:
        """The load of swinging goes with the square of the speed, and must fit in what is spare."""
        flipping = np.maximum(hanging, _flip_load(self.scene.mechanism, self.scene.grip, holder))
        flipping[:, 0] *= Caution.STANCE_SPARE  # or it would take so long that the grip crept
        spare = np.column_stack([(limits / need).min(1) for need in (hanging, flipping)]) - 1
        times = super().swing_times(holder, spare[:, 0])
        slowing = np.sqrt(1 + Caution.SWINGING_SHARE / spare.clip(1e-3))
        if self.caution <= 0:  # any flip is then hoped for, and may take many pulls to prove
            margin = self.model.allowed(0.0).margin_over(self._for_flip(holder))
            slowing[:, 1] /= max(NORMAL.cdf(math.log(margin) / Grips.SEAT_SIGMA), Grips.ODD_SEATS)
        return np.where(spare > 0.01, times * slowing, math.inf)

    def _inflated(self, obstacle: Obstacle) -> Obstacle:
        """By the doubt about its place when the robot gets there, and by how the robot strays."""
        belief = self.belief
        sigma = math.hypot(belief.sigma_to(obstacle), self.model.straying)  # as landings scatter
        along = round(max(0.0, self.sigmas * sigma - belief.problem.clearance), 3)
        share = 1.0 if belief.odometry.own_map else max(self.caution, 0.1)
        late = round(obstacle.speed * self._late_s * share, 3)  # a move is never early
        obstacle = belief.placed(self._outside(obstacle))
        outline = obstacle.outline
        if along or late or belief.problem.strategy == Strategy.PAPER:
            rises = along - min(late, 0.0), -along - max(late, 0.0)
            shifts = [-self._room_to(obstacle, rise) for rise in rises]
            outline = hull([(x + shift, y) for x, y in outline for shift in shifts])
        margin = obstacle.margin * (1 + max(self.caution, 0.0)) / 2 + self.straying
        margin -= belief.problem.clearance / 2 * belief.is_astride  # a narrow escape beats none
        return replace(obstacle, outline=outline, margin=margin)

    def _outside(self, obstacle: Obstacle) -> Obstacle:
        """Its widest outline that the robot is not in, less the very widest as a last resort."""
        is_tight = self.caution == 0 or self._is_resort
        widest = () if is_tight and obstacle.tightest else obstacle.outline
        must_land = self.caution == Caution.LEVELS[-1] and self.start.aloft
        for outline in filter(None, (widest, obstacle.tightest, obstacle.core)[2 * must_land :]):
            obstacle = replace(obstacle, outline=outline)
            if not obstacle.core or self._gaps(obstacle, np.zeros(1)) > -obstacle.margin:
                break
        return obstacle

    def _room_to(self, obstacle: Obstacle, rise: float) -> float:
        """How much of this rise the robot has room for. An obstacle is not where the robot is."""
        rises = np.linspace(0, rise, 12)
        is_clear = self._gaps(obstacle, rises) >= self.straying
        return round(float(rises[max(0, np.logical_and.accumulate(is_clear).sum() - 1)]), 4)

    def _gaps(self, obstacle: Obstacle, rises: Array) -> Array:
        """Beyond the clearance, were the robot so much higher."""
        start, holder_at = self.start, self.start.stance[self.start.holder]
        away = abs(obstacle.bottom(start.time) - holder_at)
        if away > obstacle.height + 2 * self._posed.strides[1]:
            return np.full_like(rises, math.inf)
        alone = replace(self._posed, obstacles=(obstacle,), floor=-math.inf, ceiling=math.inf)
        scene = Scene.of(alone)
        poses = scene.survey(start.angles, start.holder, holder_at + rises, start.time, apart=())
        return np.asarray(poses["gap"][:, OBSTACLE] - scene.clearance)


def cautions(belief: Belief) -> Iterator[Feasibility]:
    """The most cautious first, less those that have got nowhere. The way down has a lower floor."""
    levels = [level for level in Caution.LEVELS if level >= 0 or belief.problem.direction < 0]
    spent = int(belief.tries / Supervision.IDLE_MOVES * (len(Caution.LEVELS) - 2))
    spent = max(spent, levels.index(0.0) * belief.is_astride)  # it has no time to try the others
    return (Feasibility(belief, level) for level in levels[min(spent, len(levels) - 1) :])


def _stretched(path: Array, factor: float) -> Array:
    rows = np.linspace(0, len(path) - 1, math.ceil(factor * len(path)))
    return interpolated(rows, np.arange(len(path)), path)


def _at_rest(scene: Scene, holder: int, angles: Array) -> GripLoad:
    poses = scene.bare.survey(angles, holder, 0.0, apart=())
    return scene.grip.worst(poses["force"], poses["moment"])


def _enough_torque(problem: Problem, holder: int) -> float:
    """The load limit for a flip. A heavy robot is allowed more of its servos' torque."""
    while problem.load_limit < Caution.HEAVIEST_LOAD:
        flip = open_flip(Mechanism.of(problem), holder)
        if flip and not flip.fault and flip.swing.duration < PAPER_PHASE_S:
            break
        problem = replace(problem, load_limit=min(problem.load_limit + 0.12, Caution.HEAVIEST_LOAD))
    return problem.load_limit


def with_enough_torque(problem: Problem, start: Rest) -> Problem:
    """For either flip, and for a pose that the robot is already in."""
    problem = replace(problem, load_limit=max(_enough_torque(problem, k) for k in (0, 1)))
    held = Scene(Mechanism.of(problem)).survey(start.angles, start.holder, 0.0)["holding"]
    if start.aloft and held > problem.load_limit - 0.03:
        return replace(problem, load_limit=round(float(held) + 0.08, 1))
    return problem


@remembered
def _stances(
    mechanism: Mechanism, model: RobotModel, limits: GripLimits, holder: int
) -> tuple[Array, Array, Array]:
    """Where the other gripper may be, and what can be proved and what is hung from there."""
    strides = np.linspace(*mechanism.strides, 11)
    spans, scene = np.concatenate([-strides[::-1], strides]), Scene(mechanism, grip=limits)
    utmost, hanging = np.zeros((2, len(spans), 2))
    for row, span in enumerate(spans.tolist()):
        arch = best_arch(scene, Stance(0.0, 0.0).moved(1 - holder, span), (0.0,))
        hanging[row] = 1.0 if arch is None else _at_rest(scene, holder, arch)
        utmost[row] = 0.0 if arch is None else Pulls(scene, model, holder, arch).utmost
    return spans, utmost, hanging


@remembered
def _flip_load(mechanism: Mechanism, limits: GripLimits, holder: int) -> GripLoad:
    flip = _gentlest_flip(mechanism, limits, holder)
    return _at_rest(Scene(mechanism, grip=limits), holder, flip)


@remembered
def _gentlest_flip(mechanism: Mechanism, limits: GripLimits, holder: int) -> Array:
    """The poses of a slow flip that asks little more of its holder than hanging does."""
    if not (flip := open_flip(mechanism, holder)):
        ends = (Stance(0.0, way * mechanism.strides[1]) for way in (1, -1))
        return np.nan_to_num([mechanism.chain.seated(stance) for stance in ends])
    path = flip.swing.at(np.linspace(0, flip.swing.duration, 33))[0]
    hanging = _at_rest(Scene(mechanism, grip=limits), holder, path[[0, -1]])
    scene = Scene(mechanism, grip=limits._replace(most=hanging.times(Caution.GENTLEST_FLIP)))
    swing = tucked_flip(Task(scene, holder, 0.0, path[0], path[-1], 0.0, 4 * PAPER_PHASE_S), path)
    return swing.at(np.linspace(0, swing.duration, 60))[0]
