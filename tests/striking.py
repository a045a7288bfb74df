"""Strike a fault by what the robot is doing, so that no test depends on how long planning takes."""

from controller.links.messages import TICK_S

LATER = 1e6  # the time to give such a fault, as in f"host-crash@{LATER}"


def striking(when):
    """A watcher that brings those faults forward, once `when(climber, report)` is true."""

    def strike(session, tick):
        schedule = session.simulation.faults
        if any(at_s > LATER / 2 for at_s, _ in schedule._timed) and when(
            session.climber, tick.report
        ):
            soon_s = schedule._elapsed_s() + TICK_S / 2
            schedule._timed = [(min(at_s, soon_s), fault) for at_s, fault in schedule._timed]
            schedule._untaken = [(min(at_s, soon_s), fault) for at_s, fault in schedule._untaken]

    return strike


def armed(climber, report):
    return climber.armed


def in_the_air(climber, report):
    """Late in a swing that follows a grip, so well above its home."""
    return climber.mission.grips > 0 and report.phase == "stride"
