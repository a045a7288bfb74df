"""`climb --step`: put each move to the user, without holding up the loop."""

import io
import threading
from collections.abc import Callable
from contextlib import suppress

from config.robot import GRIPPERS
from controller.stepping import Answer
from pcrobot.output import messages
from planning.belief import Action


def ask_user(step: Action, wait: bool, first: Callable[[], None]) -> Answer:
    """A simulation must `wait` for the answer, as its time would otherwise race on.

    `first` prints whatever should come before the question.
    """
    name, lines = GRIPPERS[1 - step.swing.holder], []
    action = f"Swing {name} out to {'feel for an obstacle' if step.touch else 'look'}"
    if step.lands:
        action = f"Move {name} to {step.target * 1e3:.0f} mm"

    def read() -> None:
        first()
        messages.print(f"{action}? [Y/n] ", end="")
        # Unbuffered: Python aborts at exit if a thread is still inside sys.stdin.
        with suppress(OSError), io.FileIO(0, closefd=False) as keyboard:
            lines.append(keyboard.readline())

    def answer() -> bool | None:
        asking.join(timeout=0.25 if wait else 0)  # in slices, so that Ctrl-C is still noticed
        if asking.is_alive():
            return None
        # The end of the input, or a vanished terminal, is a no.
        return any(line and line.strip().lower() in (b"", b"y", b"yes") for line in lines)

    asking = threading.Thread(target=read, daemon=True)
    asking.start()
    return answer
