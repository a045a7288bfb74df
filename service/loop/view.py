"""All that the page shows, gathered from the loop's newest values without stopping it."""

import os
from typing import Any

from runtime.account import account_of
from runtime.lengths import in_mm
from runtime.status import recorded_status
from service.loop.pilot import Pilot
from service.loop.place import Place
from service.loop.tasks import Activity, Fly, Lend

SILENT_S = 3.0  # a real loop that has not turned for this long has hung
AT_WORK = {"command": "pcrobot serve", "outcome": None, "reason": None, "code": None}


def view_of(pilot: Pilot) -> dict[str, Any]:
    with pilot.lock:
        activity, task = pilot.activity, pilot.next_task or pilot.task
        session, watch, tick, place = pilot.session, pilot.watch, pilot.tick, pilot.place
    prompt, kept, paused = pilot.guide.prompt, pilot.keeper_attempts > 0, False
    record = watch.earlier.stored if watch and watch.earlier else None
    budget, time_s = watch and watch.budget, 0.0
    flight: dict[str, Any] = {"log": None}
    if session and tick and (state := tick.report.state):
        record, budget = session.record, session.climber.budget
        place, time_s = Place.in_flight(session, state), state.time_s
        paused = session.climber.consent.paused and pilot.next_task is None
        flight = {"phase": "paused" if paused else tick.report.phase, "log": str(session.log)}
    elif session and place and place.header.simulated:
        time_s = session.clock.now() - place.header.epoch_s

    if task and not isinstance(task, Lend):
        status = account_of(record, running=True) | flight | AT_WORK | {"pid": os.getpid()}
    elif watch:
        status = watch.account(kept)
    else:
        status = recorded_status(pilot.settings.folder, own=not pilot.borrower())
    if status["state"] in ("unknown", "fell"):
        place = budget = None
    moving = status["running"] and not paused and prompt is None
    return {
        "status": status | {"moving": moving, "serving": True, "keeper": kept},
        "activity": activity,
        "simulated": pilot.settings.simulated,
        "trouble": _trouble(pilot),
        "pausing": pilot.pause and isinstance(task, Fly) and not paused,
        "paused": paused,
        "goal": _goal(pilot, task) if isinstance(task, Fly) else None,
        "turned_back": pilot.turned_back,
        "prompt": prompt and {key: getattr(prompt, key) for key in ("id", "words", "opens_jaws")},
        "ending": pilot.ending,
        "events": list(pilot.events),
        "camera": _camera(pilot),
        "photo_every_mm": (every := pilot.photographer.every) and in_mm(every),
        "photos_waiting": pilot.photographer.waiting,
        "battery_s": budget and round(budget.battery_s),
        "jaw_heat": budget and round(max(budget.heat), 2),
        "place": place and place.as_json(pilot.settings.known_map) | {"time_s": round(time_s, 2)},
    }


def _trouble(pilot: Pilot) -> str | None:
    watch = pilot.watch
    if pilot.activity == Activity.WAITING and watch and watch.is_silent:
        return "The servo driver is not answering; check its cable."
    if pilot.tick and not pilot.settings.simulated and pilot.pacer.silent_s > SILENT_S:
        return "The control loop has stalled."
    return pilot.trouble


def _camera(pilot: Pilot) -> dict[str, Any]:
    photographer = pilot.photographer
    is_dead = pilot.activity in (Activity.WAITING, Activity.FLYING) and not photographer.is_live
    silence = "The camera is giving no picture; check its cable." if is_dead else None
    return {"live": photographer.is_live, "trouble": photographer.trouble or silence}


def _goal(pilot: Pilot, task: Fly) -> dict[str, Any]:
    """Its height is None on the way home."""
    is_homeward = task.height is None or (pilot.turned_back and task is pilot.task)
    return {"height_mm": None if is_homeward else in_mm(task.height or 0)}
