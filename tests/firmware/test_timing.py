"""The firmware's running time, at the prices that the simulated board charges for it."""

import pytest

from controller.links import frames
from controller.links.loop import run
from controller.links.messages import LOOKAHEAD_ROWS, TICK_S, Command, Order, Stop
from firmware import wire
from runtime.doctor.chips import tick_check, under_load

ROWS = tuple((0, 0, 0, 201 + row, 0, 0) for row in range(200))


def sweep(link, clock, ticks):
    """Stream a path as the controller would. Returns each tick's status, or None."""
    statuses, queued, played = [], 0, 0
    for _ in range(ticks):
        rows = ROWS[queued : played + LOOKAHEAD_ROWS]
        statuses.append(status := link.exchange(Command(Order.BENCH, 1, queued, rows)))
        if status and status.path == 1:
            queued, played = status.queued, status.played
        clock.sleep_until(clock.now() + TICK_S)
    return statuses


@pytest.mark.parametrize("kind", ["micropython", "esp32"])
def test_the_longest_frames_cost_no_status_and_overflow_nothing(wire_up, kind):
    wired = wire_up(kind, on_pole=False)
    wired.run(8)
    statuses = wired.run(50, Command(rows=ROWS[: wire.MOST_ROWS]))
    assert len(statuses) >= 49 and wired.board.bytes_lost == 0
    assert max(status.work_s for status in statuses) < TICK_S


def test_machine_code_allocates_nothing_as_it_plays_a_path(wire_up):
    wired = wire_up("micropython", on_pole=False)
    if "bytecode" in wired.link.firmware:
        pytest.skip("MicroPython has no native emitter for this computer")
    wired.run(10)
    heap_bytes = wired.board.heap_bytes
    statuses = sweep(wired.link, wired.hardware, 100)
    assert statuses[-1].played > 90 and wired.board.heap_bytes == heap_bytes


def test_a_frame_that_never_ends_holds_up_no_tick(wire_up):
    wired = wire_up("micropython", on_pole=False)
    last = sweep(wired.link, wired.hardware, 20)[-1]
    long_frame = wire.frame(wire.COMMAND, 0, 0, frames.command_body(Command(rows=ROWS)))
    wired.link._port.write(long_frame[:64])  # one USB packet, and then the cable is pulled
    wired.wait(1)
    count = wired.hardware.servo_pulses_us()[3] * wired.hardware.pca.oscillator_hz / 122e6
    assert count >= 200 + last.queued - 0.01
    status = wired.run(30)[-1]
    assert status.stop == Stop.HOST_QUIET and wired.board.boots == 1


def test_a_port_that_is_left_unread_never_fills(wire_up):
    wired = wire_up("micropython", on_pole=False)
    last = sweep(wired.link, wired.hardware, 20)[-1]
    wired.wait(3)
    assert not wired.board.cable.full
    status = wired.run(3)[-1]
    assert status.stop == Stop.HOST_QUIET and status.played >= last.queued


def test_a_host_that_asks_and_does_not_read_stalls_the_board_but_drops_nothing(wire_up):
    wired = wire_up("micropython")
    pulses, port = wired.watch_pulses(), wired.link._port
    port.read = bytes
    wired.run(40)
    transfers = wired.hardware.servo_bus.transfers
    wired.run(50)
    assert wired.board.cable.full and wired.hardware.servo_bus.transfers < transfers + 10
    del port.read
    assert wired.run(60)[-1].pwm_ok
    assert wired.board.boots == 1 and all(seen == pulses[0] for seen in pulses)


def test_the_doctor_sees_a_board_overrun(wire_up):
    wired = wire_up("micropython", on_pole=False)
    statuses = run(under_load(wired.run(8)[-1]), wired.link, wired.hardware)
    assert tick_check(statuses).verdict == "ok"
    slow = [status._replace(work_s=0.017) for status in statuses]
    for overrun in (slow, statuses[::2]):
        check = tick_check(overrun)
        assert check.verdict == "fail" and "pcrobot flash" in check.fix
