"""What one tick costs: on the I2C buses, on the serial line, and in the firmware's heap.
Then the paper's three climbs through that firmware.

python -m benchmarks.link
"""

import statistics
import time
from contextlib import contextmanager
from itertools import pairwise, product

from config.robot import load_robot
from config.scenario import load_scenario
from planning.problem import Pace
from runtime.backends import simulated
from runtime.flight import Flight
from runtime.session import fly
from simulation.board.process import HEAP, find_micropython

CLOCKS_PER_MS = 400
UART_BYTES_PER_TICK = 115_200 / 10 * 0.02


def per_tick(link, read):
    """What `read(session, tick)` gives through a fast climb, as one list for each number."""
    robot, readings = load_robot(), []

    scenario = load_scenario("paper-multistep", robot)
    setup = Flight(robot, scenario, sim=True, link=link, pace=Pace.FAST, known_map=True)
    fly(setup, [lambda *both: readings.append(read(*both))])
    return list(zip(*readings[10:], strict=True))


def steps(totals):
    return [later - earlier for earlier, later in pairwise(totals)]


def show(name, values, unit, target=""):
    print(f"{name:34} mean {statistics.mean(values):7.2f}  most {max(values):7.2f} {unit} {target}")


def over_i2c():
    spent = [0.0]

    def read(session, _):
        if "exchange" not in vars(session.link):
            exchange = session.link.exchange

            def timed(command):
                start = time.thread_time()
                status = exchange(command)
                spent[0] += 1e3 * (time.thread_time() - start)
                return status

            session.link.exchange = timed
        return session.simulation.servo_bus.clocks / CLOCKS_PER_MS, spent[0]

    bus_ms, cpu_ms = per_tick("i2c", read)
    show("bus time at 400 kHz, one bus", steps(bus_ms), "ms", "(target: at most 4)")
    show("CPU, spine and fake chips", steps(cpu_ms), "ms")


def over_serial():
    boards, works_ms, flashed_board = [], [], simulated.flashed_board

    @contextmanager
    def remembered(*arguments):
        with flashed_board(*arguments) as board:
            boards.append(board)
            yield board

    def read(session, tick):
        works_ms.append(1e3 * (tick.status.work_s if tick.status else 0))
        hardware, board = session.simulation, boards[0]
        buses = (bus.clocks / CLOCKS_PER_MS for bus in (hardware.servo_bus, hardware.imu_bus))
        return *buses, board.cable.bytes_to_board, board.cable.bytes_to_host, board.heap_bytes

    simulated.flashed_board = remembered
    servo_ms, imu_ms, down, up, heap = per_tick("serial", read)
    show("bus time, the board's servo bus", steps(servo_ms), "ms")
    show("bus time, the board's IMU bus", steps(imu_ms), "ms")
    room = f"(115200 baud carries {UART_BYTES_PER_TICK:.0f})"
    show("serial, to the board", steps(down), "bytes", room)
    show("serial, from the board", steps(up), "bytes", room)
    show("the board's own count of its work", works_ms[10:], "ms")
    show("allocated by the firmware", steps(heap), "bytes")
    print(f"heap in use: {min(heap) / 1024:.0f} to {max(heap) / 1024:.0f} KB of {HEAP}B")


def papers_climbs():
    robot = load_robot()
    for name, pace in product(("paper-single-step", "paper-multistep", "paper-moving"), Pace):
        scenario = load_scenario(name, robot)
        setup = Flight(robot, scenario, sim=True, link="serial", pace=pace, known_map=True)
        print(f"{name} at the {pace} pace, over serial: {fly(setup).outcome}", flush=True)


if __name__ == "__main__":
    if find_micropython() is None:
        raise SystemExit("This needs MicroPython; run tests/get-micropython.sh.")
    print("Each 20 ms tick of paper-multistep at the fast pace:")
    over_i2c()
    over_serial()
    papers_climbs()
