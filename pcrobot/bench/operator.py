"""The person at the terminal. Under --sim, simulated hands do the work and say what they see."""

import math
import re
from collections.abc import Callable, Mapping

from bringup import operator
from bringup.bench import Interrupted
from bringup.operator import Act, Hands, Measure, Nudge, Wish
from config.errors import InputError
from pcrobot.bench import keyboard
from pcrobot.output import messages
from pcrobot.progress import progress_bar

NUDGES = {keyboard.RIGHT: 1, keyboard.LEFT: -1, "+": 1, "=": 1, "-": -1, "]": 10, "[": -10}
KILOGRAMS_PER = {"kg": 1.0, "g": 1e-3, "lb": 0.45359, "lbs": 0.45359, "oz": 0.02835}
NEWTONS_PER = {"n": 1.0} | {unit: 9.81 * kg for unit, kg in KILOGRAMS_PER.items()}
SCALES = {
    "kg": ("1070 g or 2 lb 6 oz", KILOGRAMS_PER),
    "N": ("1.8 kg, 4 lb or 17 N", NEWTONS_PER),
}
_AMOUNT = re.compile(r"(\d*\.?\d+)\s*([a-z]+)\s*")
_THOUSANDS = re.compile(r"(?<=\d)[, ](?=\d{3}\s*g\b)")


def parse_amount(typed: str, units: Mapping[str, float]) -> float | None:
    """A scale's reading with its unit, as in 1,5 kg, 1,070 g or 2 lb 5 oz. None if it is not."""
    text = _THOUSANDS.sub("", typed.strip().lower()).replace(",", ".")
    parts = _AMOUNT.findall(text)
    if _AMOUNT.sub("", text) or any(unit not in units for _, unit in parts):
        return None
    amount = sum(float(number) * units[unit] for number, unit in parts)
    return amount if 0 < amount < math.inf else None


class Operator(operator.Operator):
    def __init__(self, hands: "Hands | None", yes: bool, quiet: bool = False) -> None:
        self.hands, self.yes, self._quiet = hands, yes, quiet
        self.absent = yes and not hands  # a script is running, so nobody can be asked to look
        self._doing = ""
        self._bar = progress_bar()
        self._task = self._bar.add_task("", total=1)

    def tell(self, news: str) -> None:
        self.hide_progress()
        if not self._quiet:
            messages.print(news)

    def show_progress(self, doing: str, share: float) -> None:
        if messages.is_terminal and not self._quiet:
            self._bar.update(self._task, description=doing, completed=share)
            self._bar.start()
            self._bar.refresh()
        elif doing != self._doing:
            self.tell(doing)
        self._doing = doing

    def hide_progress(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def do(self, instruction: str, act: Act | None = None) -> None:
        """Have something done by hand. A simulation waits only if someone is watching it."""
        if self.yes or (self.hands and not keyboard.at_a_terminal()):
            self.tell(instruction)
        elif self._ask(f"{instruction} Then press Enter.").lower() in ("n", "no", "q"):
            raise Interrupted("you said no")
        super().do(instruction, act)

    def confirm(self, question: str) -> None:
        """Go on only after a plain yes."""
        if not self.yes and self._ask(f"{question} [y/N]").lower() not in ("y", "yes"):
            raise Interrupted("you said no")

    def sees(self, question: str, look: Callable[[Hands], bool]) -> bool:
        if self.hands:
            return super().sees(question, look)
        while True:
            if (typed := self._ask(f"{question} [y/n]").lower()) in ("y", "yes", "n", "no"):
                return typed.startswith("y")

    def reads(self, question: str, measure: Measure, unit: str) -> float:
        if self.hands:
            return super().reads(question, measure, unit)
        examples, units = SCALES[unit]
        prompt = f"{question} (as in {examples})"
        while (amount := parse_amount(self._ask(prompt), units)) is None:
            self.tell("Type the number and its unit.")
        return amount

    def steers(self, instruction: str, nudge: Nudge, wish: Wish) -> None:
        if self.hands:
            super().steers(instruction, nudge, wish)
            return
        with keyboard.single_keys():
            self.tell(f"{instruction} Left and right nudge, [ and ] leap, Enter accepts.")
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

    def _ask(self, prompt: str) -> str:
        self.hide_progress()
        keyboard.forget_typing()  # a stray Enter must not answer a question not yet asked
        messages.print(prompt, end=" ", style="bold")
        if (answer := keyboard.read_line()) is None:
            messages.print()
            raise InputError("Nobody answered; run this in a terminal, or add --yes.")
        return answer
