"""100,000 arrivals and their departures through the live controller: time, memory, and the ledger at the end.

usage: python -m benchmarks.churn [--arrivals 100000] [--solver myopic]
"""

import argparse
import gc
import resource
import sys
import time
from dataclasses import replace
from heapq import heappop, heappush

import nfvopt
from nfvopt.instances.generators import generate

POOL = 5000  # requests that are drawn, and then come round again under new ids


def arrivals(instance, count):
    period = instance.requests[-1].arrival
    for number in range(count):
        lap, position = divmod(number, len(instance.requests))
        request = instance.requests[position]
        yield replace(request, id=f"r{number}", arrival=request.arrival + lap * period)


def account(controller):
    """The ledger's own arrays: the public view would round a drift away."""
    ledger = controller._state.ledger
    return [array.tolist() for array in (ledger.cpu_used, ledger.replica_count, ledger.traffic, ledger.first_replica)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--arrivals", type=int, default=100_000)
    parser.add_argument("--solver", default="myopic")
    arguments = parser.parse_args()
    instance = generate("sharing", "topozoo/Bics", POOL, arrival_rate=100)
    controller = nfvopt.Controller(instance, arguments.solver)
    start, departures, served = account(controller), [], 0
    print("| arrivals | served | held | CPU seconds | µs an arrival | peak MB | Python objects |")
    print("| ---: " * 7 + "|")
    started = time.process_time()
    for count, request in enumerate(arrivals(instance, arguments.arrivals), 1):
        while departures and departures[0][0] <= request.start:
            controller.release(heappop(departures)[1])
        if controller.admit(request).accepted:
            heappush(departures, (request.end, request.id))
            served += 1
        if count in (arguments.arrivals // 10, arguments.arrivals // 2, arguments.arrivals):
            spent = time.process_time() - started
            gc.collect()
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
            figures = f"{spent:.1f} | {spent * 1e6 / count:.0f} | {peak:.1f} | {sys.getallocatedblocks():,}"
            print(f"| {count:,} | {served:,} | {len(departures)} | {figures} |", flush=True)
    for _, name in departures:
        controller.release(name)
    if account(controller) != start:
        sys.exit("The ledger is not back at its start.")
    print("\nAfter the last departure the ledger is exactly back at its start.")


if __name__ == "__main__":
    main()
