"""Tuning for the loop: what to believe, how to follow a path, and when to give up."""

from math import radians
from typing import Final

import numpy as np


class Arming:
    SETTLING_TICKS: Final = 12  # for the IMUs to wake and the estimate to settle
    BIAS_S: Final = 4.0  # at rest before the first grips are tested, to measure the gyros' bias
    PATIENCE_TICKS: Final = 125  # for every check to pass at once
    JAW_CLOSED: Final = 0.96  # a jaw commanded this far shut is squeezing, despite whole counts
    DISAGREEMENT_RAD: Final = radians(3.5)  # besides the servo's sag at stall
    STEEPEST_DEG: Final = 30.0, 15.0  # of the pole's lean: in the plane of motion, and across it
    ROLLING: Final = (0.6, 0.7), (0.4, 0.5)  # by friction, deg for each mm; at 0.55 bare jaws roll


class Supervision:
    SILENT_TICKS: Final = 8  # to begin or end a silence; the spine's queue lasts twice as long
    DEAF_TICKS: Final = 3  # without a good write to the PCA9685; one lost write does no harm
    BLIND_TICKS: Final = 5  # with two or more IMUs bad, by when the guessed headings have strayed
    SLIPPING_RAD: Final = radians(3.5)  # past where it sat; a sound holder tips by 3 degrees more
    RECOVERED_TICKS: Final = 10  # of calm end a pause, so that a flickering fault is one pause
    LONGEST_PAUSE_TICKS: Final = 250  # a board restarts, and bus noise passes, well within this
    STALL_S: Final = 0.08  # between ticks, besides the beat: a servo comes to rest in this time
    SLOW_TEMPO: Final = 0.85  # of the beat; a sound computer drops only the odd tick
    BRAKING_TICKS: Final = 50  # by then the spine has stopped by itself, heard or not
    CREPT_RAD: Final = radians(30)  # round the pole; the way down may add as much again
    ATTEMPTS: Final = 4  # at a path, a seat, a pull, a look or a retreat, before it is given up
    IDLE_MOVES: Final = 20  # without getting any farther
    PROGRESS_M: Final = 0.01  # less may be only a gripper seated again


class ImuChecks:
    LOST_TICKS: Final = 10  # of bad samples in a row: longer than the spine takes to revive one
    LEVEL_TICKS: Final = 25  # a live gyro's noise never repeats for so long
    # The votes against an IMU are counted in ticks, and fade so that odd ones never add up.
    KEPT_A_TICK: Final = 0.95
    SUSPECTING_TICKS: Final = 2.5  # above this it is left out even when a sample passes
    CONVICTING_TICKS: Final = 7.0  # twice what the hardest knock of a landing gives
    WILD_SAMPLES_TOLD: Final = 5
    # What two sound IMUs may disagree by, from climbs on builds at the edge of the ordinary.
    # For the force at the hinge and the force across the plane, in m/s², and the rate of tilt, in
    # rad/s: so much at rest, and so much more for each rad/s of turning or each radian just turned.
    SUDDEN: Final = (2.0, 0.5), (1.5, 0.2), (0.15, 0.2)
    LASTING: Final = (0.5, 0.5), (0.7, 0.3), (0.1, 0.3)
    MISPLACED_S2: Final = 0.01  # radians' worth for each (rad/s)²: an IMU 5 mm from its place
    SPIN_STEP_RAD_S: Final = 1.0  # more than a servo adds to a body's turning in a tick
    AVERAGING_S: Final = 0.12
    MEMORY_S: Final = 0.6  # over which two ordinary gyros drift apart by under 2 degrees
    SETTLING_TICKS: Final = 4  # to find the angle between two IMUs
    LONGEST_GAP_S: Final = 0.07  # between statuses, over which the gyros can still be summed
    MAJORITY: Final = 3.0  # times the discord at the other joints
    GROSS: Final = 6.0  # a lasting discord at which both IMUs are refused, if there is no majority
    RATE_SHARE: Final = 0.1  # of the faster body's rate, by which a joint may outrun its command
    CATCH_UP: Final = 2.5  # times its command: how fast a soft servo makes up for its lag
    SMOOTHING_TICKS: Final = 5
    COMMAND_TICKS: Final = 7  # longer than a soft servo lags
    DOUBTED_RAD: Final = radians(12)  # the most that a joint gone limp can swing unheeded
    DOUBT_MEMORY_S: Final = 2.0


class Estimation:
    AT_REST_RAD_S: Final = radians(6)  # above the gyros' noise and the servos' hunting
    LONGEST_GAP_S: Final = 0.2  # between statuses; by then the spine is braking, unheard
    BRIDGED_TICKS: Final = 2  # a gyro's last rate stands in for this many missing samples
    LEAN_MEMORY_TICKS: Final = 100  # enough to average out how each gripper happens to sit
    GRIP_WORTH_TICKS: Final = 30  # a bent pole leans more with height, so new grips count for much
    LEAN_STEP_RAD: Final = radians(4)  # the plans' spare torque covers this much
    SIDEWAYS_STEP_RAD: Final = radians(0.5)  # each adds a tenth of the weight to the twist
    TELLING_LEAN_RAD: Final = radians(5)  # below it, bias and a bent pole hide the bearing
    RESTING_TICKS: Final = 20  # to measure a gyro's bias: about half a swaying pole's period
    RESTING_DOUBT_RAD_S: Final = radians(0.05)  # a loaded joint creeps this fast
    SWAY_PERIOD_S: Final = 0.8  # of a slender pole with the robot on it
    STILL_POLE_M_S: Final = 0.008  # the filter's noise in the pole's speed
    SWAY_FORGOTTEN: Final = 0.05  # times as quickly: a pole that has swayed will sway again
    FASTEST_SWAY_RAD_S: Final = radians(25)  # a holder that turns faster is being knocked
    SWAY_AGREEMENT: Final = 0.3, 0.55  # correlations: what chance gives, and what a sway does
    TALLEST_SWAYING_M: Final = 3.0  # a taller pole of this size must be stayed


class Headings:
    """Standard deviations for the Kalman filter."""

    UNKNOWN: Final = radians(10), 0.5  # of a heading and a speed that have not been measured
    GYRO_DOUBTS: Final = 0.02, radians(0.8)  # of gain, and of bias as a chip warms up
    DRIFT_PER_TICK: Final = 2e-4, 3e-5, 3e-5, 8e-4  # heading, gain, bias and speed, from noise
    ARM_DOUBT: Final = 0.04  # of a speed worked out from the turning: an IMU is off its place
    SPEED_NOISE: Final = 5e-4  # m/s: how still the holder's heel really is
    # Servos step once a tick, in time with the sampling, so their ripple does not average away:
    # it biases the readings, in proportion to how fast the joints turn.
    RIPPLE: Final = 0.012, 0.001  # in metres for each radian, and as a share


class Tracking:
    LAG_ROWS: Final = 2  # a joint reaches a row about this long after it is sent
    TIMING_ROWS: Final = 2  # and may be this much earlier or later, as the link's delay varies
    BLEND_ROWS: Final = 6  # from the counts that are being sent to a new path's, without a jolt
    OFF_PATH_RAD: Final = radians(2.2)  # besides the model's doubt: about the room that plans keep
    # A joint has stalled once it falls this far behind even a share of the speed asked of it.
    STALLED_RAD: Final = radians(1.0)
    SLOWEST_SHARE: Final = 0.6
    LOST_MOTION_SHARE: Final = 0.6  # of any more: the feedforward makes up the rest
    AHEAD_RAD: Final = radians(1.5)  # the most that a jolt throws a joint ahead of its servo
    DIVERT_TICKS: Final = 2  # the hardest braking that does not lever the holder's jaws
    RINGING_ROWS: Final = 15  # a soft arm goes on swinging this long after the load that began it
    SWAYING_NM_S_PER_M: Final = 1.8  # the torque that a swaying pole puts on a joint, by its speed
    CAUTIOUS_RAD_S: Final = radians(50)  # so slow that only gravity loads the servos
    EASING_S: Final = 0.25  # up to that speed, and down from it


class JointTest:
    """A joint that has lagged is asked to turn alone, to tell a jam from weakness."""

    WIGGLE_S: Final = 0.5  # slowly enough to stop as soon as it turns
    TURNED_RAD: Final = radians(0.7)  # more than the gyros drift by meanwhile
    TOOTH_RAD: Final = radians(14.4)  # of a horn, on the usual spline of 25
    WEAKER: Final = 0.87  # what a lag leaves of the torque and speed to plan on; twice if it sags
    WEAKEST: Final = 0.5  # slower than this gains nothing, as only gravity then loads a joint
    FORGIVEN_PER_S: Final = 0.1  # lags while it follows well, or a long climb would add them up


class Learning:
    CREEP_RAD_S: Final = radians(2)  # below this, which way friction acts is uncertain
    PLAY_TAKEN_UP_NM: Final = 0.05  # below this, which side of its play a joint is on is uncertain
    SHARED_ERROR: Final = 12  # the estimate's error lasts for many ticks, so each tick says little
    MEASUREMENT_RAD: Final = radians(0.8)  # whole counts, dead band and stiction together
    # Each joint's error is fitted to 1, torque (N·m), angle (rad) and speed (rad/s).
    DOUBTS: Final = radians(1), radians(0.5), 0.005, 0.01
    FORGETTING: Final = 2e-5  # of those variances each tick, as a servo warms and the pack drains
    MODEL_ERROR: Final = 0.3  # of a servo's lead: how well the bench measures sag
    STRAY_TORQUE_NM: Final = 0.2  # that no model has: a tether's pull, or a bent pole's lean
    SURPRISE: Final = 25  # times the first variances, once a joint has lagged
    LARGEST_TRIM_RAD: Final = radians(4)  # any more is a fault, and not to be made up for


class Swinging:
    COMMITTED_SHARE: Final = 0.5  # past it, landing spares a slipping holder more than turning
    HANDOVER_S: Final = 0.75  # what settling, thinking and a test pull add to a landing
    OWN_ROOM_M: Final = 0.034  # preferred between its parts; more would load the grip in a flip
    POLE_ROOM_M: Final = 0.02  # preferred: a holder that tips 2° moves the far gripper by 8 mm
    REACTION_S: Final = 0.115  # of running on at full speed: sensing, a tick each way, and braking
    UNNOTICED_RAD: Final = radians(1.5)  # backlash and stiction hide a jam for this long
    # What the plan and the robot differ by anyway: to an obstacle, the pole and the robot itself.
    SPARE_M: Final = 0.008, 0.0, 0.004
    RETIMING_SHARE: Final = 0.2  # of stall torque, which is what plans leave unused


class Landing:
    CORRECTION_S: Final = 0.1  # about as quickly as a servo answers
    # How far from its seat the jaws can still draw a gripper in: along the pole (m), out from it
    # (m) and in tilt. A landing is corrected until it is within half of that.
    REACH: Final = 0.012, 0.008, radians(5)
    PRESS_M: Final = 0.0035  # sent on past a contact, to be sure of it
    PRESSING: Final = 1.25  # times the moment on a holder below it, meanwhile
    PRESSING_ROWS: Final = 4  # in which it is pressed, before the jaws touch
    KNOCK_M_S: Final = 0.08  # within LIFT_M of the pole; a harder knock would throw the estimate
    COSTLY_TURN_RAD: Final = radians(1.5)  # damps corrections, for a stretched arch's sake
    LIFT_M: Final = 0.012  # off the pole: clear of it despite sag


class Proving:
    # The least and the most that a pull aims over what it must prove, since pads give a little.
    AIMS: Final = np.array([(1.08, 1.02), (1.14, 1.14)])
    SERVO_SHARE: Final = 0.97  # of stall torque; the pull is too brief to heat them
    ROCK_RAD: Final = radians(2)  # of the other gripper: more than its pads give
    HINGE_SHARE: Final = 0.4  # of its friction, that it can be counted on to resist that with
    GIVING_PER_RAD: Final = 1.7  # of the moment that is not counted, as the tested grip tips
    LASTING_SHARE: Final = 0.88  # of the moment at which it gave, that a climb may go on with
    QUICK_LOAD_S: Final = 0.06  # where a gripper that holds nothing would hit nothing
    LOADED_S: Final = 0.1  # long enough for a slide to show through the IMUs' filter
    SLIDE_M: Final = 0.0024  # a sound grip seems to move less; one that fails slides 5 mm or more


class Grips:
    """What seats bear, as standard deviations of its logarithm."""

    PRIOR_SIGMA: Final = 0.25  # of this pole, against the robot's figures
    SEAT_SIGMA: Final = 0.1  # of one seat, against this pole
    DRIFT: Final = 0.03  # from one seat to the next, so that no lesson lasts for ever
    ODD_SEATS: Final = 0.03  # the share that say nothing of the rest, being wet or badly taken
    UNKNOWN_FRICTION: Final = 0.35  # of a material that has only a grip margin


class Caution:
    """The only relaxation. Levels are tried in turn, and those below 0 only on the way down."""

    # Below 0 it hopes for a better grip, then ignores suspect places, and last cuts its room.
    LEVELS: Final = 1.0, 0.5, 0.0, -0.9, -0.95, -1.0
    SIGMAS: Final = 2.0  # of its place that are kept from an obstacle, plus the caution
    # Of what a grip has borne over what a swing asks, as a moment and as a slide. A grip that is
    # levered open is lost, but one that is asked a little too much along the pole only slips.
    PROOF_FACTORS: Final = 1.15, 1.04
    STANCE_SPARE: Final = 1.03  # over what a move needs, that a stance must seem able to prove
    HOPE: Final = 1.5  # standard deviations over its likely strength, at which a flip is tried
    LATE_S: Final = 1.0  # by which a move may be late for an obstacle that slides
    ELBOW_ROOM: Final = 6.0  # times its straying, over the shortest stride
    LANDING_SPAN: Final = 0.2  # more than hanging asks, for a gripper that must get onto the pole
    STRETCHED_LOAD: Final = 0.85  # of the usual limit, that a look keeps to if it can
    HEAVIEST_LOAD: Final = 0.92  # of stall torque, if a flip needs so much
    BENDING_RAD: Final = 0.15  # the most that a planned path is bent, before it is checked again
    GENTLEST_FLIP: Final = 1.25, 1.04  # times the load of hanging, which a tucked flip can keep to
    BRISKEST_FLIP: Final = 1.2  # times its load: harder pulls cost more time than they save
    SWINGING_SHARE: Final = 0.12  # of the load at rest, that a brisk swing adds


class Routing:
    HORIZON_M: Final = 1.4  # searched ahead, so as to come to a crossing in the right posture
    FORESEEN_M: Final = 12.0  # searched before setting off, or while an obstacle moves
    GRIDS_M: Final = 0.005, 0.0025, 0.001  # of places to grip: coarse, usual and fine
    MOVES: Final = 3  # that are worked out at a time
    BAD_SEAT_M: Final = 0.04  # each way from a grip that failed: the gripper's own length
    STOP_WITHIN_M: Final = 0.012  # of a height to go to; slip may add as much again
    HOME_M: Final = 0.02  # above the upper starting grip still counts as down


class Counting:
    """About the counted position. Sizes of errors are standard deviations."""

    SURVEY_M: Final = 0.0025  # by a tape: of the mounting, and of each obstacle on a map
    SLIP: Final = 0.0013  # for each metre moved: both its mean and its spread, in simulated climbs
    SLIP_LASTS_M: Final = 3.0  # it differs from stretch to stretch, and from up to down
    CREEP_M_S: Final = (0.75, 1.0), (0.01, 0.05)  # by strain: hanging slips as moving so fast does
    JITTER_M: Final = 0.0022  # after a metre, from how each gripper happens to sit
    MOVE_M: Final = 0.2  # the rise of a usual move; an obstacle within it is reached already
    UNSEEN: Final = 4.0  # times those errors, for a move made without a gripper's IMU
    GATE: Final = 4.0  # a touch that is more standard deviations out is of something else


class Touch:
    SPEED_M_S: Final = 0.03  # a joint that has stuck catches up at twice this
    PUSHING: Final = 1.15  # times the load on the holder, at the end of an upward push
    STOPPED_SHARE: Final = 0.3  # of that stroke: a gripper that is stopped still gives a little
    SIGMA_M: Final = 0.002  # of the place that a touch gives
    WORTHWHILE: Final = 0.65  # of the robot's own sigma, that a touch's must be less than
    OVERRUN_M: Final = 0.015  # past a place, to be sure that nothing was there
    DRAWING_BACK_S: Final = 0.6  # by when a gripper that was pressing has come free
    # A landing on pole that is in doubt is slow from this far out. Open jaws reach 25 mm past the
    # pole's face, and a bolt that the camera has missed may stand 50 mm from it.
    LANDING_M: Final = 0.075


class Reserves:
    WAY_DOWN: Final = 1.5  # times the expected way down, for retries and a tired pack
    TURN_BACK_HEAT: Final = 0.75  # climbing down cools the jaws, since they take turns
    HOTTEST_LANDING: Final = 0.95  # the heat that the jaws may have reached at the foot
    COOLED_HEAT: Final = 0.25  # what a refusal advises cooling to
    SQUEEZING_SHARE: Final = 0.7  # of the time on the move, for each jaw, at the fast pace
    FAST_MOVE_S: Final = 3.5  # a slow move at the fast pace, with its corrections and test
    STRIDE_SHARE: Final = 0.7  # of the longest stride: what a move gains among obstacles
    VOLTAGE_SMOOTHING_S: Final = 10.0  # a pack sags for a moment whenever the servos pull
