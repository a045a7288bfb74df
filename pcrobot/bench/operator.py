"""The person at the bench. Under --sim, simulated hands do the work and say what they see."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from config.errors import InputError
from controller.bench.bench import Interrupted
from pcrobot.bench import keyboard
from pcrobot.output import messages

if TYPE_CHECKING:
    from simulation.hands import Hands

NUDGES = {keyboard.RIGHT: 1, keyboard.LEFT: -1, "+": 1, "=": 1, "-": -1, "]": 10, "[": -10}
MOST_NUDGES = 200
NEWTONS_PER = {"kg": 9.81, "lb": 4.448, "n": 1.0}


class Operator:
    def __init__(self, hands: "Hands | None", yes: bool) -> None:
        self.hands, self.yes = hands, yes

    def do(self, instruction: str, act: "Callable[[Hands], None] | None" = None) -> None:
        """Have something done by hand. A simulation waits only if someone is watching it."""
        if self.yes or (self.hands and not keyboard.at_a_terminal()):
            messages.print(instruction)
        elif self._ask(f"{instruction} Then press Enter.").lower() in ("n", "no", "q"):
            raise Interrupted("you said no")
        if self.hands and act:
            act(self.hands)

    def confirm(self, question: str) -> None:
        """Go on only after a plain yes."""
        if not self.yes and self._ask(f"{question} [y/N]").lower() not in ("y", "yes"):
            raise Interrupted("you said no")

    def sees(self, question: str, look: "Callable[[Hands], bool]") -> bool:
        if self.hands:
            answer = look(self.hands)
            messages.print(f"{question} The simulated user says {'yes' if answer else 'no'}.")
            return answer
        while not self.yes:
            if (typed := self._ask(f"{question} [y/n]").lower()) in ("y", "yes", "n", "no"):
                return typed.startswith("y")
        return True

    def reads_force(self, question: str, measure: "Callable[[Hands], float]") -> float:
        """A reading from a scale, in newtons."""
        if self.hands:
            newtons = measure(self.hands)
            messages.print(f"{question} The simulated user reads {newtons:.1f} N.")
            return newtons
        while True:
            typed = self._ask(f"{question} (as in 1.8 kg, 4 lb or 17 N)").lower().replace(",", ".")
            for unit, newtons in NEWTONS_PER.items():
                try:
                    if typed.endswith(unit) and 0 < float(typed.removesuffix(unit)) < math.inf:
                        return float(typed.removesuffix(unit)) * newtons
                except ValueError:
                    break

    def steers(
        self, instruction: str, nudge: Callable[[int], None], wish: "Callable[[Hands], int]"
    ) -> None:
        """Have a servo nudged, by counts, until it is where the instruction says."""
        messages.print(f"{instruction} Left and right nudge it, [ and ] go faster, Enter accepts.")
        if self.hands:
            for _ in range(MOST_NUDGES):
                if not (counts := wish(self.hands)):
                    return
                nudge(counts)
            raise Interrupted("the simulated user could not get it there")
        with keyboard.single_keys():
            while keys := keyboard.read_keys():
                accepted = "\n" in keys
                before = keys[: keys.index("\n")] if accepted else keys
                if "q" in before:
                    raise Interrupted("you pressed q")
                if counts := sum(NUDGES.get(key, 0) for key in before):
                    nudge(counts)
                if accepted:
                    return
        raise InputError("The input ended in the middle of a step; run this in a terminal.")

    def require_present(self, work: str) -> None:
        """Refuse, before anything moves, work that a script cannot do."""
        if not self.hands and self.yes:
            raise InputError(f"{work} needs a person's eyes; leave out --yes.")

    def _ask(self, prompt: str) -> str:
        messages.print(prompt, end=" ", style="bold")
        if (answer := keyboard.read_line()) is None:
            messages.print()
            raise InputError("Nobody answered; run this in a terminal, or add --yes.")
        return answer
