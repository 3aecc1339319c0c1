"""Tiny solvers for tests of studies, on an instance whose costs can be worked out by hand."""

import os
import re
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from nfvopt import (
    Answer,
    Bound,
    Handles,
    Instance,
    Link,
    Network,
    Node,
    Placement,
    Request,
    Solution,
    Solver,
    Step,
    Vnf,
)


def pair(requests=4, name="pair", deploy_cost=10):
    """Each request needs a firewall on A. One replica can serve them all, and each replica costs `deploy_cost`."""
    return Instance(
        name=name,
        network=Network((Node("A", 100), Node("B")), (Link("A", "B", 2, 100),)),
        vnfs=(Vnf("firewall", 1, 100, deploy_cost=deploy_cost),),
        requests=tuple(Request(f"r{i}", "A", "B", 1, ("firewall",)) for i in range(requests)),
    )


@dataclass(frozen=True)
class Spread(Solver):
    """Spreads the requests over `replicas`, rejects `reject` of them, and claims `bound` if that is given.

    It logs each start in the folder `log`, and on seed 1 has the `mishap`, unless that folder has a file `mended`.
    """

    replicas: int = 1
    reject: int = 0
    bound: float | None = None
    log: str = ""
    mishap: str = ""
    workers: int | None = None
    handles = Handles(objectives=("cost", "profit"))

    def search(self, instance, run):
        if self.log:
            with (Path(self.log) / "starts").open("a") as starts:
                print(instance.name, self.replicas, run.seed, os.getpid(), file=starts)
        if self.mishap and run.seed == 1 and not (self.log and (Path(self.log) / "mended").exists()):
            MISHAPS[self.mishap](self, run)
        route = ("B",) if self.mishap == "invalid" and run.seed == 1 else ("A", "B")
        placements = tuple(
            Placement(request.id, (Step(("A",), "firewall", number % self.replicas), Step(route)))
            for number, request in enumerate(instance.requests[self.reject :])
        )
        run.report("spreading", 1, 99.0)
        bound = None if self.bound is None else Bound(len(instance.requests), self.bound)
        return Answer(Solution(placements), bound, details={"workers": self.workers})


def _hang(solver, run):
    """Starts a process of its own, and then never lets go of the interpreter lock."""
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
    if solver.log:
        (Path(solver.log) / "draft").write_text(f"{os.getpid()} {child.pid}")
        (Path(solver.log) / "draft").replace(Path(solver.log) / "hanging")
    re.match("(a+)+b", "a" * 40)


MISHAPS = {
    "hang": _hang,
    "kill": lambda solver, run: os.kill(os.getpid(), signal.SIGKILL),
    "exit": lambda solver, run: sys.exit(3),
    "raise": lambda solver, run: 1 / 0,
    "ctrl-c": lambda solver, run: run.interrupt.set(),
    "print": lambda solver, run: os.write(1, b"noise\n"),
    "invalid": lambda solver, run: None,
}


class SlowToPrepare(Spread):
    prepared = False

    def prepare(self, instance):
        if not SlowToPrepare.prepared:
            SlowToPrepare.prepared = True
            time.sleep(1.2)


@dataclass(frozen=True)
class Configured(Solver):
    """Takes its number of replicas from a file."""

    weights: Path

    def search(self, instance, run):
        return Spread(replicas=int(self.weights.read_text()), workers=1).search(instance, run)


def starts(log):
    """The instance, replicas, seed and process of each start."""
    file = log / "starts"
    return [tuple(line.split()) for line in file.read_text().splitlines()] if file.exists() else []


def eventually(condition, seconds=20):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.02)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")
