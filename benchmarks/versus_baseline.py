"""`myopic`, `lns` and `auto` beside the textbook MILP of benchmarks/baseline, in one run, by the wall clock.

usage: python -m benchmarks.versus_baseline [single] [small] [large] [limits] [--seconds 60]
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean, median

import nfvopt
from nfvopt.instances.library import known_best

BASELINE = Path(__file__).parent / "baseline"
# The baseline gets a process of its own, and is timed inside it.
DRIVER = "import json, sys, textbook_milp as m\nfor f in sys.argv[2:]: print(json.dumps(m.solve(json.load(open(f)), float(sys.argv[1]))))"  # noqa: E501
# No solver was tuned on these networks or seeds.
FRESH = {
    "topozoo/Arnes": 20,
    "topozoo/Uunet": 25,
    "topozoo/Xspedius": 20,
    "topozoo/Janetbackbone": 30,
    "topozoo/Chinanet": 25,
    "topozoo/Rediris": 40,
    "sndlib/geant": 30,
    "sndlib/janos-us": 25,
    "sndlib/nobel-germany": 35,
    "random-20": 30,
}


def fresh():
    for seed, (topology, requests) in enumerate(FRESH.items(), 101):
        instance = nfvopt.generate("sharing", topology, requests, seed)
        yield replace(instance, name=f"{topology.split('/')[-1].lower()}, {requests}")


def baseline(instances, seconds):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / f"{number}.json" for number in range(len(instances))]
        for instance, file in zip(instances, files, strict=True):
            nfvopt.save(instance, file)
        command = [sys.executable, "-c", DRIVER, str(seconds), *files]
        lines = subprocess.run(command, cwd=BASELINE, capture_output=True, text=True, check=True).stdout
    return [json.loads(line) for line in lines.splitlines()]


def timed(name, instance, **settings):
    """The result, and the seconds of the whole call, evaluation included."""
    solver = nfvopt.get_solver(name)
    solver.solve(replace(instance, requests=instance.requests[:1]), time_limit=0.05)
    began = time.perf_counter()
    return solver.solve(instance, **settings), time.perf_counter() - began


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row("---", *["---:"] * (len(cells) - 1))


def single(_):
    heading("instance", "baseline, ms for one request", "`myopic`, µs a request", "ratio", "same cost")
    ratios = []
    for instance in [*map(nfvopt.load, ("abilene-30", "bics-30", "random60-200")), *fresh()]:
        alone = [replace(instance, requests=(request,)) for request in instance.requests[:20]]
        theirs, ours = baseline(alone, 60), [nfvopt.get_solver("myopic").solve(one).metrics for one in alone]
        pairs = list(zip(ours, theirs, strict=True))
        same = sum(
            a.served == b["served"] and math.isclose(a.objective, b["objective"], abs_tol=1e-3) for a, b in pairs
        )
        slow = sum(answer["seconds"] for answer in theirs) / len(theirs)
        fast = median(timed("myopic", instance)[1] for _ in range(7)) / len(instance.requests)
        ratios.append(slow / fast)
        row(instance.name, f"{1e3 * slow:.1f}", f"{1e6 * fast:.0f}", f"{ratios[-1]:.0f}", f"{same} of {len(alone)}")
    row("geometric mean", "", "", f"{geometric_mean(ratios):.0f}", "")


def small(seconds):
    """A proof that runs out of time counts as taking just that time."""
    heading("instance", "served", "optimum", "`lns` after 1 s", "baseline's proof, s", "`auto`'s, s", "ratio")
    ratios = []
    for instance in [*map(nfvopt.load, ("abilene-20", "abilene-30", "bics-30")), *fresh()]:
        (theirs,) = baseline([instance], seconds)
        ours, took = timed("auto", instance, time_limit=seconds)
        quick, best = timed("lns", instance, time_limit=1)[0].metrics, ours.metrics
        optimum = theirs["objective"] if theirs["optimal"] else best.objective
        if theirs["optimal"] and ours.status == "optimal":
            assert (theirs["served"], theirs["objective"]) <= (best.served, best.objective + 1e-3)
        ratios.append(theirs["seconds"] / took)
        row(
            instance.name,
            best.served,
            f"{optimum:.2f}" + ("" if theirs["optimal"] or ours.status == "optimal" else " (best found)"),
            f"+{max(quick.objective / optimum - 1, 0):.2%}"
            if quick.served == best.served
            else f"{quick.served} served",
            f"{theirs['seconds']:.1f}" if theirs["optimal"] else f"over {seconds:g}",
            f"{took:.2f}" if ours.status == "optimal" else f"over {seconds:g} (gap {ours.gap:.2%})",
            f"{ratios[-1]:.1f}",
        )
    row("geometric mean", "", "", "", "", "", f"{geometric_mean(ratios):.1f}")


def large(_):
    heading("instance", "limit, s", "`lns` after 10 s", "`auto`", "its bound", "gap", "baseline", "library's best")
    for name, seconds in (("bics-100", 10), ("abilene-300", 10), ("random60-200", 60)):
        instance = nfvopt.load(name)
        (theirs,), best = baseline([instance], seconds), known_best(instance).best
        quick, ours = timed("lns", instance, time_limit=10)[0], timed("auto", instance, time_limit=seconds)[0]
        scores = quick.metrics, ours.metrics, ours.bound, best
        found, own, bound, known = (f"{score.served} at {score.objective:.1f}" for score in scores)
        other = f"{theirs['served']} at {theirs['objective']:.1f}" if theirs["served"] else "none served"
        row(name, seconds, found, own, bound, f"{ours.gap:.2%}", other, known)


def limits(_):
    heading("solver", "seconds for the whole call, with a limit of 10")
    instance = nfvopt.load("random60-200")
    for name in nfvopt.solver_names():
        try:
            row(f"`{name}`", f"{timed(name, instance, time_limit=10)[1]:.2f}")
        except nfvopt.UnsupportedError:
            row(f"`{name}`", "refuses it")


def main():
    sections = {section.__name__: section for section in (single, small, large, limits)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=", ".join(sections))
    parser.add_argument("--seconds", type=float, default=60, help="for each proof in `small`")
    arguments = parser.parse_args()
    for name in arguments.sections or sections:
        sections[name](arguments.seconds)


if __name__ == "__main__":
    main()
