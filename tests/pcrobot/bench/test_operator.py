"""The prompts that only a real robot's user sees, typed at a real terminal."""

import sys

import pexpect

CONVERSATION = """
from pcrobot.bench.operator import Operator
operator, nudges = Operator(None, yes=False), []
saw = operator.sees("Did it close?", None)
newtons = operator.reads_force("What did it show?", None)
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
