"""What a second core gives `lns`, and what a default solve does with 10,000 requests on 500 nodes.

usage: python -m benchmarks.scaling
"""

import resource

import nfvopt
from benchmarks.versus_baseline import heading, row, timed

LARGE = {
    "sharing, most too far": ("sharing", {}),
    "sharing, roomy": ("sharing", {"max_delay": "60-150", "bandwidth": "20000-40000"}),
    "services": ("services", {}),
}


def main():
    heading("instance", "iterations in 3 s, one worker", "two", "ratio")
    for name in ("bics-30", "bics-100", "random60-200"):
        results = (nfvopt.get_solver("lns", workers=n).solve(nfvopt.load(name), time_limit=3) for n in (1, 2))
        one, two = (result.details["iterations"] for result in results)
        row(name, f"{one:,}", f"{two:,}", f"{two / one:.2f}")
    heading("instance", "`myopic`", "s", "`auto`", "s", "its bound", "peak MB so far")
    for label, (family, parameters) in LARGE.items():
        instance = nfvopt.generate(family, "gabriel/500/3", 10_000, 7, **parameters)
        (first, first_took), (best, took) = timed("myopic", instance), timed("auto", instance)
        scores = [f"{score.served:,} at {score.objective:,.0f}" for score in (first.metrics, best.metrics, best.bound)]
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        row(label, scores[0], f"{first_took:.1f}", scores[1], f"{took:.1f}", scores[2], peak)


if __name__ == "__main__":
    main()
