"""Running jobs on this machine's cores."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue

from nfvopt.studies.jobs import Ended, Job, Outcome
from nfvopt.studies.worker import Worker

_BATCH_SECONDS = 0.2


class Pool:
    """Lends a worker to each thread that calls `run`, and replaces those that die."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._closed = False

    def start_one(self) -> None:
        """So that it loads while the jobs are still being made."""
        with self._lock:
            self._idle.append(Worker())

    def run(self, jobs: Sequence[Job]) -> Iterator[Outcome]:
        """An outcome for each job, in order."""
        done = 0
        while done < len(jobs):
            with self._lock:
                if self._closed:
                    break
                while self._idle and not self._idle[-1].alive:
                    self._idle.pop().close()
                worker = self._idle.pop() if self._idle else Worker()
                self._busy.add(worker)
            try:
                for outcome in worker.run(jobs[done:]):
                    done += 1
                    yield outcome
            finally:
                self._take_back(worker)
        yield from [Outcome("interrupted", "the study was stopped")] * (len(jobs) - done)

    def _take_back(self, worker: Worker) -> None:
        with self._lock:
            self._busy.remove(worker)
            if self._closed:
                worker.close()
            else:
                self._idle.append(worker)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in (*self._busy, *self._idle):
                worker.kill()
            while self._idle:
                self._idle.pop().close()


class _Backlog:
    """The jobs that wait. Quick ones leave in batches, so that a worker need not wait for each."""

    def __init__(self, jobs: Sequence[Job], workers: int) -> None:
        self.waiting = deque(jobs)
        self.seconds: dict[bytes, float] = {}  # by solver, of its latest run
        self._workers = workers
        self._lock = threading.Lock()

    def take(self) -> list[Job]:
        batch: list[Job] = []
        with self._lock:
            seconds, fair_share = 0.0, len(self.waiting) / (2 * self._workers)
            while self.waiting:
                seconds += self.seconds.get(self.waiting[0].solver, math.inf)
                if batch and (seconds > _BATCH_SECONDS or len(batch) >= fair_share):
                    break
                batch.append(self.waiting.popleft())
        return batch


def run_locally(jobs: Sequence[Job], at_once: int, pool: Pool) -> Ended:
    """Leaves `pool` open only if every job has ended."""
    backlog = _Backlog(jobs, at_once)
    ended: SimpleQueue[tuple[Job, Outcome] | Future[None]] = SimpleQueue()

    def feed() -> None:
        while batch := backlog.take():
            begun = time.perf_counter()
            for job, outcome in zip(batch, pool.run(batch), strict=True):
                backlog.seconds[job.solver], begun = time.perf_counter() - begun, time.perf_counter()
                ended.put((job, outcome))

    with ThreadPoolExecutor(at_once) as threads:
        try:
            for _ in range(at_once):
                threads.submit(feed).add_done_callback(ended.put)
            for _ in range(len(jobs) + at_once):
                if isinstance(news := ended.get(), Future):
                    news.result()  # raises what stopped that thread
                else:
                    yield news
        except BaseException:
            pool.close()
            raise
