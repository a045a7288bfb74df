"""Tuning for the loop: what to believe, how to follow a path, and when to give up."""

from math import radians
from typing import Final


class Arming:
    SETTLING_TICKS: Final = 12  # for the IMUs to wake and the estimate to settle
    BIAS_S: Final = 1.5  # at rest before the first grips are tested, to measure the gyros' bias
    PATIENCE_TICKS: Final = 125  # for every check to pass at once
    JAW_CLOSED: Final = 0.96  # a jaw commanded this far shut is squeezing, despite whole counts
    DISAGREEMENT_RAD: Final = radians(3.5)  # besides the servo's sag at stall
    UNSEATED_RAD: Final = radians(5)  # beyond this the jaws' V has lost the pole
    UNSEATED_M: Final = 0.008  # likewise, out from the pole
    MISPLACED_M: Final = 0.012  # the room that plans keep round an obstacle
    STEEPEST_LEAN_RAD: Final = radians(32)  # 30 degrees, and the error of measuring it


class Supervision:
    SILENT_TICKS: Final = 8  # without a status; the spine's queue lasts more than twice as long
    HEARD_TICKS: Final = 6  # in a row, to end a silence: a noisy line lets the odd status through
    DEAF_TICKS: Final = 3  # without a good write to the PCA9685; one lost write does no harm
    BLIND_TICKS: Final = 5  # with two or more IMUs bad, by when the guessed headings have strayed
    SLIPPING_RAD: Final = radians(3.5)  # past where it sat; a sound holder tips by 3 degrees more
    SEAT_TILTS_RAD: Final = radians(0.5), radians(2)  # where one may sit, as its pads give
    RECOVERED_TICKS: Final = 10  # of calm end a pause, so that a flickering fault is one pause
    LONGEST_PAUSE_TICKS: Final = 250  # a board restarts, and bus noise passes, well within this
    STALL_S: Final = 0.08  # between ticks, besides the beat: a servo comes to rest in this time
    SLOW_TEMPO: Final = 0.85  # of the beat; a sound computer drops only the odd tick
    BRAKING_TICKS: Final = 50  # by then the spine has stopped by itself, heard or not
    CREPT_RAD: Final = radians(30)  # round the pole; the way down may add as much again
    REPLANS: Final = 5  # without getting any farther, after which it is going round in circles
    PROGRESS_M: Final = 0.02  # of both grips together; less may be only a gripper seated again
    RETREATS: Final = 3  # seats tried in one retreat; a gripper that fails on so many is at fault


class ImuChecks:
    LOST_TICKS: Final = 10  # of bad samples in a row: longer than the spine takes to revive one
    # The votes against an IMU are counted in ticks, and fade so that odd ones never add up.
    KEPT_A_TICK: Final = 0.95
    SUSPECTING_TICKS: Final = 2.5  # above this it is left out even when a sample passes
    CONVICTING_TICKS: Final = 7.0  # twice what the hardest knock of a landing gives
    WILD_SAMPLES_TOLD: Final = 5


class ImuVote:
    """What two sound IMUs may disagree by, from climbs on builds at the edge of the ordinary."""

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
    # A joint may turn this much faster than it has lately been sent, or slower.
    RATE_RAD_S: Final = radians(6)
    RATE_SHARE: Final = 0.1  # of the faster body's rate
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
    SIDEWAYS_STEP_RAD: Final = radians(
        0.5
    )  # each adds a tenth of the weight to a round pole's twist
    TELLING_LEAN_RAD: Final = radians(5)  # below it, bias and a bent pole hide the bearing
    RESTING_TICKS: Final = 20  # to measure a gyro's bias: about half a swaying pole's period
    RESTING_DOUBT_RAD_S: Final = radians(0.05)  # a loaded joint creeps this fast
    SWAY_FADES_S: Final = 0.7  # about a period, after which an offset is the holder's own tilt
    STILL_POLE_M_S: Final = 0.008  # the filter's noise in the pole's speed
    SWAY_MEMORY_S: Final = 1.5  # longer than a period, and shorter than a move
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
    SWAY_MEMORY_S: Final = 0.25  # a quarter of a slender pole's period
    SPEED_NOISE: Final = 5e-4  # m/s: how still the holder's heel really is
    # Servos step once a tick, in time with the sampling, so their ripple does not average away:
    # it biases the readings, in proportion to how fast the joints turn.
    RIPPLE_M_PER_RAD: Final = 0.012
    RIPPLE_SHARE: Final = 0.001


class Tracking:
    LAG_ROWS: Final = 2  # a joint reaches a row about this long after it is sent
    TIMING_ROWS: Final = 2  # and may be this much earlier or later, as the link's delay varies
    BLEND_ROWS: Final = 6  # from the counts that are being sent to a new path's, without a jolt
    OFF_PATH_RAD: Final = radians(2.2)  # besides the model's doubt: about the room that plans keep
    # A joint has stalled once it falls this far behind even a share of the speed asked of it.
    STALLED_RAD: Final = radians(1.0)
    SLOWEST_SHARE: Final = 0.6
    USUAL_LOST_MOTION_RAD: Final = radians(1.0)  # which those two allow for
    LOST_MOTION_SHARE: Final = 0.6  # of any more: the feedforward makes up the rest
    GYRO_MISMATCH: Final = 0.04  # between the gains of the gyros on either side of a joint
    AHEAD_RAD: Final = radians(1.5)  # the most that a jolt throws a joint ahead of its servo
    DIVERT_TICKS: Final = 2  # the hardest braking that does not lever the holder's jaws
    CLEAR_OF_POLE_M: Final = 0.012  # nearer than this, the pole may be what deflects a joint
    RINGING_ROWS: Final = 15  # a soft arm goes on swinging this long after the load that began it
    CLIPPED_ROWS: Final = 8  # a joint takes this long to catch up, once its command is free again
    SWAYING_NM_S_PER_M: Final = 1.8  # the torque that a swaying pole puts on a joint, by its speed
    ATTEMPTS: Final = 4  # at one path; a fault that returns so often is not passing
    CAUTIOUS_RAD_S: Final = radians(50)  # so slow that only gravity loads the servos
    EASING_S: Final = 0.25  # up to that speed, and down from it


class JointTest:
    """A joint that has lagged is asked to turn alone, to tell a jam from weakness."""

    WIGGLE_RAD: Final = radians(4)  # nearly the error at which a servo gives all its torque
    WIGGLE_NM: Final = 0.9  # a soft servo is sent further, to push with this much
    WIGGLE_S: Final = 0.5  # slowly enough to stop as soon as it turns
    TURNED_RAD: Final = radians(0.7)  # more than the gyros drift by meanwhile
    SAGGED_RAD: Final = radians(2)  # more than stiction explains
    WEAKER: Final = 0.75  # what each lag leaves of the torque and speed that plans may ask for
    WEAKEST: Final = 0.5  # slower than this gains nothing, as only gravity then loads a joint
    LAGS: Final = 4  # before it turns back
    FORGIVEN: Final = 0.34  # lags for each move that goes well, or a long climb would add them up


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
    OPENING_ROWS: Final = 4  # of the jaws' opening, which are played as the swing gathers speed
    COMMITTED_SHARE: Final = 0.35  # past it, landing spares a slipping holder more than turning
    PREPARING_S: Final = 0.04  # about what it takes to fit a swing or a test to its room
    HANDOVER_S: Final = 0.36  # what settling and testing usually add to a landing


class Landing:
    LEAST_SETTLE_TICKS: Final = 2  # the joints are still playing out the swing's last rows
    SETTLE_TICKS: Final = 15  # for the arm's sway to die
    SURE_RAD: Final = radians(0.8)  # an estimate in more doubt could not tell a miss from a hit
    CORRECTION_S: Final = 0.1  # about as quickly as a servo answers
    CORRECTIONS: Final = 5  # each removes most of the error, unless something is in the way
    # How far from its seat a gripper may be, along the pole (m), out from it (m) and in tilt:
    LANDED: Final = 0.006, 0.0035, radians(2.8)  # to need no correction
    WITHIN_REACH: Final = 0.012, 0.009, radians(5)  # for the jaws' V, on a pole that may be bent
    JAWS_FIRST_RAD: Final = radians(-1)  # jaws that close short of their seat stay wedged there
    PRESS_M: Final = 0.003  # aiming into the pole lets the support stop the arm's sway
    PASSING_M_S: Final = 0.05  # a gripper that moves along the pole this fast has not landed
    RUBBING_M: Final = 0.001  # this near the pole, it must be lifted before it can be moved along
    STUCK_SHARE: Final = 0.25  # of the tolerance: a nudge that gains less has not moved it
    SEATED_RAD: Final = radians(3.2)  # a closed gripper that is tipped further has too little left
    JAW_LAG_S: Final = 0.1  # a jaw at full speed trails its pulses by this much
    GENTLE_JAW_S: Final = 0.5  # when there is no hurry
    COSTLY_TURN_RAD: Final = radians(1.5)  # damps corrections, for a stretched arch's sake
    LIFT_M: Final = 0.012  # off the pole: clear of it despite sag
    LIFT_TOLERANCE: Final = 0.0015, 0.001, radians(0.6)  # so that a lift goes straight out


class Proving:
    MARGIN: Final = 1.15  # of a test over the swing; a pull's true size is known to about a tenth
    LEAST_MARGIN: Final = 1.05  # of an earlier test, for it to serve another swing
    SQUEEZE_WORTH: Final = 1.25  # of a jaw servo's stall torque, by the jaws' assumed shape
    SERVO_SHARE: Final = 0.97  # of stall torque; the pull is too brief to heat them
    HEEL_M: Final = 0.04  # about how far below its jaws a gripper's support presses on the pole
    LEAST_MOMENT_NM: Final = 0.15  # on the tested gripper, so that its support stays on the pole
    QUICK_LOAD_S: Final = 0.06  # where a gripper that holds nothing would hit nothing
    CAREFUL_LOAD_S: Final = 0.2  # elsewhere: slowly enough to stop it in time
    LOADED_S: Final = 0.08  # long enough for a slide to show through the IMUs' filter
    LETTING_BACK_S: Final = 0.2  # from a pull that has failed
    UNLOAD_S: Final = 0.06  # any quicker, and the other gripper's support slaps the pole
    TUG_S: Final = 0.08  # each stroke of the tug that finds an open jaw
    SLIDE_M: Final = 0.0024  # a sound grip seems to move less; one that fails slides 5 mm or more
    SECOND_SLIDE_M: Final = 0.001  # for a grip that has had a first pull to settle under
    ROLLING_M: Final = 0.015  # and this more for each radian that a gripper rolls on its jaws
    LIFT_M: Final = 0.006  # half a tug; a swaying pole can pass for a few millimetres out
    LIFTING_M: Final = 0.07  # and this more for each radian that the holder rocks off its heel
    GIVE_RAD: Final = radians(0.6)  # that pads tip by, which would take a seventh off the pull
    FURTHEST_TURN_RAD: Final = radians(10)  # a nearly straight arch would turn far for nothing
    OVERSHOOT_RAD: Final = radians(2)  # of a joint, besides the margin that its range keeps
    LEVERED_RAD: Final = radians(2.1)  # past its seat: pads give less, weak jaws take the rock
    WARY_RAD: Final = radians(1.6)  # the same for jaws near their limit; soft pads give nearly so
    ROCKING_RAD_S: Final = radians(110)  # a stretched arch turns far to rock a little
    YIELDING_RAD: Final = radians(1.2)  # a grip that slides after tipping this far was levered
    SEEN_SHARE: Final = 0.8  # of a pull's ticks must bring a status, for it to count as observed
    # One reading stands for this many. A board's beat drifts past the Pi's, and while the two
    # coincide up to every other status is lost, for many seconds on end.
    BRIDGED_TICKS: Final = 2
    GENTLER: Final = 0.2  # of the grip margin, for plans once a test has levered the jaws open
    BLAMED_SEATS: Final = 2.0  # that slide in a short while, before the whole pole is blamed
    FORGIVEN: Final = 0.2  # failures for each test that passes
    PULLS: Final = 3  # a pull that was interrupted proves nothing, and is repeated
    UNSEEN_TIP_RAD: Final = radians(1.4)  # of a gripper with no IMU, which looks like a slide
    ROCK_RAD: Final = radians(2.6)  # so that a grip that yields must tip by more than pads give


class PackLimits:
    FRICTION_SHARE: Final = 0.1  # of its stall current, which a turning servo draws with no load
    SLOWEST_RATE: Final = 0.3  # of a swing's planned speed: a tenth of the torque of swinging


class SpeedLimits:
    REACTION_S: Final = 0.115  # of running on at full speed: sensing, a tick each way, and braking
    UNNOTICED_RAD: Final = radians(1.5)  # backlash and stiction hide a jam for this long
    CRAWL_RAD_S: Final = radians(25)  # slower than this gains nothing on what goes unnoticed
    # What the plan and the robot differ by anyway: to an obstacle, the pole and the robot itself.
    SPARE_M: Final = 0.008, 0.0, 0.004
    RETIMING_SHARE: Final = 0.2  # of stall torque, which is what plans leave unused
    # A holder bears this many times the robot's weight, and this share of its grip margin, hung
    # at its joint, before each servo step levers its jaws a little open.
    BORNE_WEIGHT: Final = 1.15
    BORNE_MARGIN: Final = 0.23
    LEAST_SPARE_NM: Final = 0.1  # for moving at all where the robot's weight alone is more
    LEAST_SPARE_N: Final = 0.4  # likewise, along the pole


class Margins:
    # Each obstacle gets the first of these that leaves a way past it: metres all round, and
    # seconds by which the robot may be late if it moves.
    ROOMS: Final = (0.012, 1.5), (0.004, 0.5), (0.0, 0.0)
    AMPLE_M: Final = 0.01  # from obstacles: room beyond this may be given up for a wider stance
    WIDE_SHARE: Final = 0.7  # of a flip's stance: from less, even a step back may be unprovable
    OWN_ROOM_M: Final = 0.038  # between the robot's parts, at which a flip need not be slowed
    WORTH_TRYING: Final = 1.15  # times its planned duration: a flip so slowed is planned wider


class Routing:
    STRAYED_M: Final = 0.002, 0.01  # from a plan's grips: always allowed, and never
    STRAYED_RAD: Final = 0.15  # from its arch; a swing can blend out this much
    GOAL_MARGIN_M: Final = 0.003  # a landing's usual error
    FIRM_GRIP: Final = 1.25  # a grip margin of this many times the weight allows the full limits
    LEAST_LEVER_M: Final = 0.066  # times the robot's weight: the joint torque of the gentlest flip
    STANDING_LEVER_M: Final = 0.026  # more, to hold the narrowest even arch by either gripper
    LEANING_LEVER_M: Final = 0.3  # more, times the sine of the lean: the arch's span to its weight
    HEAVIEST_LOAD: Final = 0.92  # of stall torque, if that flip needs so much
    GENTLEST_SPEED: Final = 0.35  # of free speed: servo steps then do not lever open a poor grip
    FIRST_TEST_S: Final = 0.5  # allowed before a timed plan's first move, for the holder's test
    ESCAPES: Final = 6  # seats from which a way on is sought, while an obstacle is coming
    TIMED_PULL: Final = 0.35  # of the weight: about what a test pull can add to it
    WIDE_STANCE_M2: Final = 0.025  # times weight over stall torque: a test pull's lever
    BAD_SEAT_M: Final = 0.045  # each way from a grip that failed: the gripper's own length
    REGRIP_STEP_M: Final = 0.02  # between seats tried; nearer ones fail alike
    SEAT_ROOM_M: Final = 0.015  # a gripper sags by this much as it lets go again
    ELBOW_ROOM_M: Final = 0.03  # over the shortest stride, at which one would sag into the other
    SEAT_WANTED_S: Final = 10.0  # to land, think again and let go, before anything slides onto it
    STOP_WITHIN_M: Final = 0.012  # of a height to go to; slip may add as much again
    POLE_ROOM_M: Final = 0.02  # preferred: a holder that tips 2° moves the far gripper by 8 mm
    SLIPPING_ROOM_M: Final = 0.008  # from obstacles and the other gripper, once a grip has failed
    INCHING_STRIDE_M: Final = 0.125  # the shortest: a narrower stance leaves a test pull no lever
    GROUND_ROOM_M: Final = 0.04  # an outstretched arm droops this far, on a pole that bends
    HANGING_M: Final = 0.1  # about how far the robot hangs below its lower grip
    HOME_M: Final = 0.02  # above the upper starting grip still counts as down


class Doubts:
    """About the counted position. Sizes of errors are standard deviations."""

    MOUNTED_M: Final = 0.002  # by a rule held to the pole
    SLIP: Final = 0.0013  # for each metre moved, from simulated climbs on wood and iron
    CREEP_M_S: Final = 0.01  # hanging still slips as much as moving at this speed does
    JITTER_M: Final = 0.0022  # after a metre, from how each gripper happens to sit
    WANDER: Final = 0.0008  # of the scale after a metre, as the robot creeps round the pole
    UNLIKELIEST: Final = 4.0  # deviations; a miss says no more, and a touch farther out is false
    DEVIATIONS: Final = 2.0  # by which obstacles are stretched, before any further room
    FREE_M: Final = 0.005  # the part of that which the least clearance covers
    SLIGHT_M: Final = 0.004  # a stretch so small is given up if it bars the way
    FEEL_AT_M: Final = 0.014  # a greater one uses up the room that most crossings have
    WORTH_FEELING_M: Final = 0.004  # a deviation that a touch can improve on
    HOMEWARD_SHARES: Final = 1.0, 0.5, 0.0  # of the stretch, tried in turn
    GROUND_M: Final = 0.05  # the most that the ground is raised by: plans keep far from it anyway
    TIGHT_M: Final = 0.008  # of clearance, below which the way back is planned before setting off


class Touch:
    SPEED_M_S: Final = 0.03  # meeting something at this speed takes about a newton
    LIFTING_S: Final = 0.4  # off the pole, before it slides
    DOWNWARD_M: Final = 0.008  # sent on while it stays put, besides the joints' lost motion
    UPWARD_M: Final = 0.003  # less, as the holder must bear the push
    UPWARD_LOAD: Final = 1.25  # times the weight, on the holder, at the end of that push
    STOPPED_SHARE: Final = 0.3  # of that stroke: a gripper that is stopped still gives a little
    LEAVING: Final = 0.2  # of a stroke, away from the pole: it is lifting off, and sways
    RECOIL_M: Final = 0.0025  # from the farthest that it got; a free gripper wavers by less
    DEVIATION_M: Final = 0.003  # of the place that a touch gives
    DEVIATIONS: Final = 2.5  # of the robot's own place, each way from the map's, that are felt over
    OVERRUN_M: Final = 0.015  # past a place, to be sure that nothing was there
    SPARE_REACH_M: Final = 0.02, 0.035  # of the longest stride: from above, and from below
    WIDE_STANCE_M: Final = 0.12  # from which that push can be proved
    SEARCHED_M: Final = 0.3  # each way, for where the map has the gripper touch
    ROOM_M: Final = 0.006  # for every other part
    PLAY_RAD: Final = radians(3)  # before the robot would touch itself
    PIECES: Final = 16  # of the spline, for an even speed
    TRIES: Final = 4  # for one landmark; each miss lets the robot come nearer
    STOPPING_S: Final = 0.1
    DRAWING_BACK_S: Final = 0.2  # along the slide, at its own speed: more than the servos lag by
    # A landing on pole that is in doubt is this slow from this far out. Open jaws reach 25 mm past
    # the pole's face, and what the camera misses seldom stands more than 15 mm from it.
    LANDING_M_S: Final = 0.042
    LANDING_M: Final = 0.046
    HELD_OFF_M: Final = 0.0085  # a gripper that meets nothing ends nearer to the pole than this
    FOOTPRINT_M: Final = 0.045, 0.02  # of a gripper, below and above its grip


class Reserves:
    WAY_DOWN: Final = 1.5  # times the expected way down, for retries and a tired pack
    TURN_BACK_HEAT: Final = 0.75  # climbing down cools the jaws, since they take turns
    HOTTEST_LANDING: Final = 0.95  # the heat that the jaws may have reached at the foot
    COOLED_HEAT: Final = 0.25  # what a refusal advises cooling to
    SQUEEZING_SHARE: Final = 0.7  # of the time on the move, for each jaw, at the fast pace
    FAST_MOVE_S: Final = 3.5  # a slow move at the fast pace, with its corrections and test
    STRIDE_SHARE: Final = 0.7  # of the longest stride: what a move gains among obstacles
    VOLTAGE_SMOOTHING_S: Final = 10.0  # a pack sags for a moment whenever the servos pull
