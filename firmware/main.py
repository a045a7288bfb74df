"""PCRobot firmware. `pcrobot flash` put this file here, and the rest in the pcrobot folder."""

import sys

if __name__ == "__main__":
    sys.path.insert(0, "pcrobot")
    from firmware.board import Board

    Board("pcrobot/settings.json").run()
