"""What `--strategy` names: one of our two, or a function of the user's."""

import importlib
import inspect
import os
import pickle
import sys
from contextlib import redirect_stdout
from pathlib import Path

from config.errors import InputError
from planning import planner
from planning.motion import NoPlan, Plan
from planning.problem import Pace, Problem, Strategy
from runtime.flight import Flight
from runtime.own_planner import plan_with
from runtime.situation import Planner

CHOICES = "use optimal, paper, or MODULE:FUNCTION for a planner of your own"


def read_strategy(strategy: object) -> Strategy | Planner:
    if isinstance(strategy, str) and strategy.strip().lower() in tuple(Strategy):
        return Strategy(strategy.strip().lower())
    function = _imported(strategy) if isinstance(strategy, str) and ":" in strategy else strategy
    if not callable(function):
        raise InputError(f"The strategy {strategy!r:.80} is not a function or a choice; {CHOICES}.")
    try:
        inspect.signature(function).bind(None)
    except (TypeError, ValueError):
        raise InputError(f"{name_of(function)} must take one argument, the situation.") from None
    return function


def plan_by(strategy: Strategy | Planner, problem: Problem, pace: Pace) -> Plan | NoPlan:
    if not isinstance(strategy, Strategy):
        return plan_with(strategy, problem, pace)
    found = planner.plan(problem, pace, strategy)
    if strategy == Strategy.OPTIMAL and isinstance(found, Plan):
        # The search only estimates a swing's time, so the recipe's route can turn out quicker.
        recipe = planner.plan(problem, pace, Strategy.PAPER)
        if isinstance(recipe, Plan) and recipe.duration < found.duration:
            return recipe
    return found


def name_of(function: Planner) -> str:
    name = getattr(function, "__qualname__", type(function).__qualname__)
    return f"{getattr(function, '__module__', '')}:{name}"


def source_of(strategy: Strategy | Planner) -> Path | None:
    """The file of a user's planner, which no output may replace."""
    module = None if isinstance(strategy, Strategy) else inspect.getmodule(strategy)
    file = getattr(module, "__file__", None)
    return Path(file) if file else None


def check_flyable(flight: Flight) -> None:
    if (function := flight.planner) is None:
        return
    if flight.uses_camera:
        raise InputError(
            "A planner of your own needs the scenario's map; add --known-map, or known_map=True."
        )
    try:
        if not flight.sim:
            pickle.dumps(function)
    except (pickle.PicklingError, AttributeError, TypeError):
        raise InputError(
            f"On a real robot {name_of(function)} runs in another process, so define it with def "
            "at the top level of a module."
        ) from None


def _imported(words: str) -> object:
    """MODULE is a name that Python finds or the current folder has, or the path of a .py file."""
    module_name, _, function_name = map(str.strip, words.rpartition(":"))
    file = Path(module_name) if module_name.endswith(".py") else None
    folder = os.path.abspath(file.parent if file else ".")
    if folder not in sys.path:
        sys.path.append(folder)  # last, so that it hides nothing of ours; a worker inherits it
    try:
        with redirect_stdout(sys.stderr):  # --json has standard output to itself
            module = importlib.import_module(file.stem if file else module_name)
    except (Exception, SystemExit) as error:
        raise InputError(f"{words}: {module_name!r} cannot be imported: {error!r}.") from None
    found_at = getattr(module, "__file__", None) or module.__name__
    is_hidden = file and os.path.realpath(found_at) != os.path.realpath(file)
    if is_hidden or not hasattr(module, function_name):
        raise InputError(
            f"{words}: Python finds {found_at}, which is another file or has no {function_name!r}. "
            "Check the names, and rename a file that is called like an installed module."
        )
    return getattr(module, function_name)
