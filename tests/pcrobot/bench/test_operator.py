"""The prompts that only a real robot's user sees, typed at a real terminal."""

import sys

import pexpect
import pytest

from pcrobot.bench.operator import KILOGRAMS_PER, parse_amount

CONVERSATION = """
from pcrobot.bench.operator import Operator
operator, nudges = Operator(None, yes=False), []
saw = operator.sees("Did it close?", None)
newtons = operator.reads("What did it show?", None, "N")
operator.steers("Close it.", lambda counts: (nudges.append(counts), print("nudged")), None)
print("result", saw, round(newtons, 1), nudges)
"""


def test_questions_are_asked_again_until_the_answer_makes_sense():
    child = pexpect.spawn(sys.executable, ["-c", CONVERSATION], encoding="utf-8", timeout=60)
    for prompt, typed in (
        ("[y/n]", "\r"),
        ("[y/n]", " No\r"),
        ("17 N)", "2\r"),
        ("17 N)", "-2 kg\r"),
        ("17 N)", "1,5 KG\r"),
        ("Enter accepts", "]\x1b[D"),
        ("nudged", "\x1bOC\r"),
    ):
        child.expect_exact(prompt)
        child.send(typed)
    child.expect_exact("result False 14.7 [9, 1]")
    child.close()


@pytest.mark.parametrize("typed", ["1070 g", " 1,070G ", "1 070 g", "1,07 kg", "2 lb 5.75 oz"])
def test_a_weight_is_read_however_the_scale_shows_it(typed):
    assert parse_amount(typed, KILOGRAMS_PER) == pytest.approx(1.07, abs=0.001)


@pytest.mark.parametrize("typed", ["", "1070", "-1 kg", "0 g", "2 lb 5", "1 stone", "nan kg"])
def test_a_weight_without_a_sound_number_and_unit_is_not_guessed(typed):
    assert parse_amount(typed, KILOGRAMS_PER) is None
