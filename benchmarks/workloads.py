"""The Python side of `benchmarks.everything`: each function runs in a process of its own, and returns its figures."""

import json
import sys
import time
from heapq import heappop, heappush
from importlib import import_module

import nfvopt

REPEAT_FOR = 0.5  # seconds; what is quicker than this is repeated, and the best time counts


def timed(work, rounds=1):
    """The best seconds and CPU seconds of at least that many rounds, and what the work returned."""
    started, times = time.perf_counter(), []
    while len(times) < rounds or (time.perf_counter() - started < REPEAT_FOR and len(times) < 5):
        value = None  # or two would count towards the peak
        begun, cpu = time.perf_counter(), time.process_time()
        value = work()
        times.append((time.perf_counter() - begun, time.process_time() - cpu))
    return dict(zip(("seconds", "cpu"), map(min, zip(*times, strict=True)), strict=True)), value


def generate(file, family, topology, requests, parameters):
    make = nfvopt.generate
    return timed(lambda: nfvopt.save(make(family, topology, requests, 7, **parameters), file))[0]


def read(file):
    load = nfvopt.load
    return timed(lambda: load(file), 2)[0]


def check(file, plan):
    instance = nfvopt.load(file)
    times, evaluation = timed(lambda: nfvopt.evaluate(instance, nfvopt.load_solution(plan)), 2)
    assert evaluation.valid
    return times


def objectives(name):
    return {"cost": "cost" in nfvopt.get_solver(name).handles.objectives}


def solve(file, name, time_limit, plan):
    from nfvopt.solvers.reasons import prepare_reasons

    instance, solver = nfvopt.load(file), nfvopt.get_solver(name)
    solver.require_handled(instance)
    solver.prepare(instance)
    prepare_reasons(instance)
    times, result = timed(lambda: solver.solve(instance, time_limit=time_limit), 1 if time_limit else 2)
    started = time.perf_counter()
    served = len(instance.requests) - len(result.rejected)
    return times | {
        "explaining": time.perf_counter() - started,
        "writing": timed(lambda: result.save(plan), 2)[0],
        "note": f"{served:,} of {len(instance.requests):,} served",
    }


def import_tables(folder):
    make = nfvopt.import_instance
    return timed(lambda: make(folder))[0]


def plot(file, plan):
    from matplotlib.figure import Figure

    from nfvopt.studies.network_plot import SIZE, plot_solution

    def draw():
        figure = Figure(SIZE, layout="constrained")
        plot_solution(instance, solution, ax=figure.add_subplot())
        figure.savefig("plot.png")

    instance, solution = nfvopt.load(file), nfvopt.load_solution(plan)
    return timed(draw)[0]


def study(files, solvers, seeds):
    from nfvopt.studies import run_study

    import_module("nfvopt.studies.report")
    started = time.perf_counter()
    run_study(files, solvers, seeds=seeds, out="by-python")
    return {"seconds": time.perf_counter() - started}


def live(file):
    instance = nfvopt.load(file)
    controller, staying = nfvopt.Controller(instance), []
    started = time.perf_counter()
    for request in instance.requests:
        while staying and staying[0][0] <= request.start:
            controller.release(heappop(staying)[1])
        if controller.admit(request).accepted:
            heappush(staying, (request.end, request.id))
    seconds = time.perf_counter() - started
    return {"seconds": seconds, "note": f"{1e6 * seconds / len(instance.requests):,.0f} µs a request"}


if __name__ == "__main__":
    try:
        print(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2]))))
    except nfvopt.UnsupportedError:
        sys.exit(2)
