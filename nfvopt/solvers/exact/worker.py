"""Runs a search in a process of its own: on a large model, nothing else stops Pyomo or a solver in time."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from nfvopt.model.instance import Instance
from nfvopt.solvers.exact.program import Backend
from nfvopt.solvers.exact.search import Search
from nfvopt.solvers.exact.standing import Standing
from nfvopt.solvers.run import Run

_POLL_SECONDS = 0.02


def search_apart(
    instance: Instance, backend: Backend, run: Run, standing: Standing, tell: Callable[[Standing], None]
) -> str | None:
    """Like `Search.solve`, and ends as soon as `run.over`. Returns the cause if the process failed."""
    job = instance, backend, standing, run.seed, time.time() + run.remaining
    news: queue.SimpleQueue[Standing | str | None] = queue.SimpleQueue()
    with tempfile.TemporaryDirectory(prefix="nfvopt-", ignore_cleanup_errors=True) as scratch:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "TMPDIR": scratch},
            start_new_session=True,  # out of Ctrl-C's reach, and in one group with any solver that it starts
        )
        courier = threading.Thread(target=_converse, args=(process, job, news.put))
        courier.start()
        try:
            while not run.over:
                with suppress(queue.Empty):
                    item = news.get(timeout=min(_POLL_SECONDS, run.remaining))
                    if not isinstance(item, Standing):
                        return item
                    standing = item
                tell(standing)
        finally:
            _end(process)
            courier.join()
            while not news.empty():
                if isinstance(item := news.get(), Standing):
                    tell(item)
    return None


def _converse(process: "subprocess.Popen[bytes]", job: object, put: Callable[[Standing | str | None], None]) -> None:
    assert process.stdin and process.stdout
    try:
        with process.stdin, process.stdout:
            pickle.dump(job, process.stdin)
            process.stdin.flush()
            while isinstance(item := pickle.load(process.stdout), Standing):
                put(item)
            put(item)
    except (OSError, EOFError, pickle.UnpicklingError):
        put("its process ended, perhaps for lack of memory")


def _end(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):  # either means that it has ended
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _serve() -> None:
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a solver's own prints must not mix with the messages
    instance, backend, standing, seed, deadline = pickle.load(sys.stdin.buffer)

    def send(item: Standing | str | None) -> None:
        pickle.dump(item, output)
        output.flush()

    def follow_parent() -> None:
        os.read(0, 1)  # returns when the parent has gone, even if it was killed
        if sys.platform != "win32":
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(0)

    threading.Thread(target=follow_parent, daemon=True).start()
    run = Run(seed, deadline=time.perf_counter() + deadline - time.time())
    try:
        Search(instance, backend, run, standing, send).solve()
    except Exception as error:
        send(f"{type(error).__name__}: {error}")
    else:
        send(None)


if __name__ == "__main__":
    _serve()
