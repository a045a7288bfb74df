"""The records that Python and the compiled loops share. The loops allocate nothing."""

import numpy as np

from native.kernel import record

MAX_PARTS = 80  # five bodies of at most 16
MAX_CORNERS = 8  # of one convex piece of an obstacle
MAX_CONTACTS = 256
MAX_CONTROLS = 32
FIXED = 3  # equal control points at each end give zero speed and acceleration there
MAX_ROWS = 12_000  # of penalties
MAX_UNKNOWNS = 4 * MAX_CONTROLS + 1

OBSTACLE, POLE, OWN, FUNNEL = range(4)  # kinds of contact

# Loads, each as a share of its limit: four moving torques, four holding torques, and then these.
PULL, MOMENT, SLIDE, RESTING_MOMENT, RESTING_SLIDE, LOADS = range(8, 14)

WATCHED = 0.01  # beyond a preferred gap, the penalties can see this far
GAP_UNIT = 0.00025  # stance tables hold gaps as bytes
GAP_FAR = 160


# The robot, how it is held, and the pose last worked out.
ROBOT = record(
    links=(float, (3,)),
    seated_heading=float,
    joint_offset=(float, (2,)),  # from a seated grip point to its joint
    mass=(float, (5,)),
    centre=(float, (5, 2)),
    inertia=(float, (5,)),
    armature=float,
    stall_torque=float,
    no_load_speed=float,
    grip_margin=float,
    gravity=(float, (2,)),
    heel=float,  # how far below its jaws a support presses on the pole
    grip=(float, (5,)),  # one over the most moment and the most slide; then as in `GripLimits`
    force=float,  # on the holder: along the pole, and the moment that pries it
    moment=float,
    part_count=int,
    body=(int, (MAX_PARTS,)),
    straddles=(int, (MAX_PARTS,)),
    box=(float, (MAX_PARTS, 5)),  # centre u, centre v, half u, half v, half diagonal
    seat=(float, (MAX_PARTS, 4, 2)),  # a gripper's corners, from its grip point when seated
    pair_count=int,
    pairs=(np.int16, (MAX_PARTS**2 // 2, 2)),
    holder=int,
    bodies=int,  # a bit for each body that is tested against obstacles
    sight=(float, (3,)),  # larger gaps than these are ignored, by kind of contact
    frames=(float, (5, 4)),  # x, y, cosine, sine
    middles=(float, (MAX_PARTS, 2)),
    corners=(float, (MAX_PARTS, 4, 2)),
    normals=(float, (5, 4, 2)),
    contact_count=int,
    contact_kind=(int, (MAX_CONTACTS,)),
    contact_gap=(float, (MAX_CONTACTS,)),
    contact_slope=(float, (MAX_CONTACTS, 5)),  # by each joint angle, then by time
    contact_owner=(int, (MAX_CONTACTS,)),  # the obstacle, or the joints between two bodies
    state=(float, (3, 4)),  # angles, speeds, accelerations
    loads=(float, (LOADS,)),
    nominal=(float, (LOADS,)),
    load_slope=(float, (LOADS, 3, 4)),
)

# A convex piece of an obstacle, anticlockwise, where it is at t = 0.
PIECE = record(
    count=int,
    corners=(float, (MAX_CORNERS, 2)),
    normals=(float, (MAX_CORNERS, 2)),
    bottom=float,
    top=float,
    width=float,
    speed=float,
    margin=float,
    owner=int,
)

# A state to be measured, and what was found.
POSE = record(
    state=(float, (3, 4)),
    holder_at=float,
    time=float,
    gap=(float, (3,)),  # by kind of contact
    owner=int,  # the nearest obstacle
    play=float,  # the least turn of one joint that closes a gap in sight, neighbours aside
    load=float,  # the worst share of a torque-speed line, or of what the grip bears
    holding=float,  # the same at rest
    torque=(float, (4,)),
    force=float,
    moment=float,
)

# An instant of a swing: the four B-spline functions that matter there, and two derivatives.
# Gaps are limited at every sample, and loads at those marked.
SAMPLE = record(share=float, first=int, basis=(float, (3, 4)), weight=float, loaded=int)

# One linearised limit. It costs weight * max(0, value)² / 2.
ROW = record(value=float, weight=float, first=int, slope=(float, (17,)), now=float, rate=float)

# A swing being shaped. The unknowns are its inner control points and the log of its duration.
SHAPING = record(
    count=int,
    controls=(float, (MAX_CONTROLS, 4)),
    log_duration=float,
    log_shortest=float,
    holder_at=float,
    start_time=float,
    bending=(float, (MAX_CONTROLS, MAX_CONTROLS)),
    lowest=(float, (4,)),
    highest=(float, (4,)),
    load_limit=float,
    easy_holding=float,
    easy_weight=float,
    comfort=(float, (3,)),  # preferred gaps, by kind of contact
    comfort_weight=float,
    least=(float, (3,)),
    play=(float, (2,)),  # the least, and the preferred
    stiffness=float,
    seat_count=int,
    seats=(float, (2,)),
    row_count=int,
    merit=float,
    damping=float,
    promised=float,
    step=(float, (MAX_UNKNOWNS,)),
    push=(float, (MAX_UNKNOWNS,)),
    turn=(float, (MAX_UNKNOWNS,)),
    matrix=(float, (MAX_UNKNOWNS, MAX_UNKNOWNS)),
)

MAX_BANS = 512
MAX_STRIDES = 300
MAX_MOVERS = 200

# A search over grips on an even grid.
SEARCH = record(
    size=int,
    origin=float,
    step=float,
    shortest=int,  # strides, in steps
    longest=int,
    layers=int,
    goal=float,
    within=float,  # how near the goal the lower grip must end; 0 for both to pass it
    last=int,  # or else the gripper that must end so near, or -1
    last_side=int,  # and whether the other is then to swing above it
    direction=int,
    clearance=float,
    comfort=float,
    loosen=float,
    clamp=float,
    swing=(float, (2, 2, MAX_STRIDES + 1, 2)),  # seconds, by holder, side, stride and flipping
    move_cost=float,
    best_cost=float,
    best_node=int,
    best_target=int,
    best_wait=float,
    ban_count=int,
    ban_holder=(int, (MAX_BANS,)),
    bans=(float, (MAX_BANS, 4, 2)),  # ranges of holder, origin, target and lift-off time
    mover_count=int,
    mover_table=(int, (MAX_MOVERS, 2)),  # its first row in the gap table, and how many it has
    movers=(float, (MAX_MOVERS, 3)),  # at t = 0 its first row's place and its middle; its speed
    near=(int, (MAX_MOVERS,)),
    near_bans=(int, (MAX_BANS,)),
)

# A gripper that is about to hold while the other swings to one side of it, and the cheapest way
# found to get there. Its cost includes that swing.
NODE = record(
    cost=float,
    time=float,
    wait=float,
    at=float,
    other=float,
    holder=int,
    above=int,
    swing=float,
    parent=int,
    open=int,
)

BYTE, INDEX = np.dtype(np.uint8), np.dtype(int)

# Each entry point's module and arguments. A dtype in a list is an array; alone, one record.
ENTRIES: dict[str, tuple[str, tuple[np.dtype | list[np.dtype], ...]]] = {
    "survey": ("contacts", (ROBOT, [PIECE], [POSE])),
    "linearise": ("limits", (ROBOT, [PIECE], SHAPING, [SAMPLE], [ROW])),
    "descend": ("descent", (SHAPING, [ROW])),
    "expand": ("routes", (SEARCH, [BYTE], [NODE], [INDEX])),
}
