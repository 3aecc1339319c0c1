"""Running jobs on this machine's cores."""

import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from nfvopt.studies.jobs import Job, Outcome
from nfvopt.studies.worker import Worker


class Pool:
    """Lends a worker to each thread that calls `run`, and replaces those that die."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._closed = False

    def run(self, job: Job) -> Outcome:
        with self._lock:
            if self._closed:
                return Outcome("interrupted", "the study was stopped")
            while self._idle and not self._idle[-1].alive:
                self._idle.pop().close()
            worker = self._idle.pop() if self._idle else Worker()
            self._busy.add(worker)
        try:
            return worker.run(job)
        finally:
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


def run_locally(jobs: Sequence[Job], at_once: int) -> Generator[tuple[Job, Outcome], None, None]:
    """Yields each job as it ends. Closing the generator kills the workers."""
    pool, threads = Pool(), ThreadPoolExecutor(at_once)
    try:
        futures = {threads.submit(pool.run, job): job for job in jobs}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()
    finally:
        pool.close()
        threads.shutdown(cancel_futures=True)
