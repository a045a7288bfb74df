"""Where the controller's jobs are run: in a second process, or in step with a simulation."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from controller.jobs import Job
from drivers.clock import Clock
from native.work import WORK_S, Bill, billed

T = TypeVar("T")


class WorkerJobs:
    """Runs jobs one after another in a second process: a busy thread would delay the loop."""

    def __init__(self) -> None:
        self._pool = worker_pool(1)

    def submit(self, function: Callable[..., T], *arguments: Any) -> Job[T]:
        return self._pool.submit(function, *arguments)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)


@dataclass
class Deferred(Generic[T]):
    """A job that is made of two functions."""

    done: Callable[[], bool]
    result: Callable[[], T]


class LockstepJobs:
    """Runs each job at once, while simulated time stands still, and holds back its result.

    That is for as long as its work would take a computer this much slower than the test machine.
    """

    def __init__(self, clock: Clock, slowdown: float = 1.0) -> None:
        self._clock, self._slowdown = clock, slowdown
        self._free_s = 0.0
        self._paid: set[Bill] = set()

    def submit(self, function: Callable[..., T], *arguments: Any) -> Job[T]:
        value, bill = billed(function, *arguments)
        work_s = WORK_S["job"][0] + bill.total_s(self._paid)
        start_s = max(self._free_s, self._clock.now())
        self._free_s = ready_s = start_s + self._slowdown * work_s

        def done() -> bool:
            return self._clock.now() >= ready_s - 1e-9

        def result() -> T:
            if not done():
                self._clock.sleep_until(ready_s)
            return value

        return Deferred(done, result)


def worker_pool(processes: int) -> ProcessPoolExecutor:
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(processes, context, initializer=_become_worker)


def _become_worker() -> None:
    """Yield to the loop, leave signals to it, and end when it does, even if it is killed."""
    os.nice(5)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
