"""The numbers behind controller.links.messages' Mode, Order and Stop: MicroPython has no enum."""

SERVOS = 6
BODIES = 5
G1, G2 = 4, 5  # the jaws' places in a row

OFF, BENCH, ON_POLE = 0, 1, 2

RUN, HOLD, TO_BENCH, TO_POLE, RELEASE, DIVERT = 0, 1, 2, 3, 4, 5

ORDERED, HOST_QUIET, BUTTON, JOINT_LIMIT, BOTH_OPEN, WRONG_MODE = 1, 2, 3, 4, 5, 6
