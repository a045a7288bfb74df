"""The person at the bench, as the bench procedures need them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from bringup.bench import Interrupted

if TYPE_CHECKING:
    from simulation.operator import SimulatedOperator

Hands: TypeAlias = "SimulatedOperator"  # what a simulated user does in place of reading
Act = Callable[[Hands], None]
Measure = Callable[[Hands], float]
Wish = Callable[[Hands], int]  # by how many counts they would nudge a servo
Nudge = Callable[[int], None]
MOST_NUDGES = 200


class Operator:
    """Each request comes in words, for a person, and as a function, for simulated hands.

    As it stands this is a simulated user whom nobody watches. The terminal extends it.
    """

    absent = False  # a script is running a real robot, so that nobody can be asked to look

    def __init__(self, hands: "Hands | None") -> None:
        self.hands = hands  # None for a real person

    def tell(self, news: str) -> None:
        """Nobody is there to read it."""

    def show_progress(self, doing: str, share: float) -> None:
        """Nor to watch it."""

    def do(self, instruction: str, act: Act | None = None) -> None:
        if self.hands and act:
            act(self.hands)

    def sees(self, question: str, look: Callable[[Hands], bool]) -> bool:
        assert self.hands
        answer = look(self.hands)
        self.tell(f"{question} The simulated user says {'yes' if answer else 'no'}.")
        return answer

    def reads(self, question: str, measure: Measure, unit: str) -> float:
        """A reading from a scale, in kg or N."""
        assert self.hands
        amount = measure(self.hands)
        self.tell(f"{question} The simulated user reads {amount:.4g} {unit}.")
        return amount

    def steers(self, instruction: str, nudge: Nudge, wish: Wish) -> None:
        """Have a servo nudged, by counts, until it is where the instruction says."""
        assert self.hands
        self.tell(f"{instruction} The simulated user does.")
        for _ in range(MOST_NUDGES):
            counts = wish(self.hands)
            if not counts:
                return
            nudge(counts)
        raise Interrupted("the simulated user could not get it there")
