"""Every network of topohub's sndlib and topozoo sets generates and solves, in each family.

`solve` has the evaluator check each answer, so a run that returns is valid. Exits with 1 if any run fails.
"""

import sys
import time

import nfvopt
from nfvopt.instances.generators import generate
from nfvopt.instances.topologies.named import topohub_names

REQUESTS = {"sharing": 30, "services": 30, "parallel": 3}
TIME_LIMIT = 5


def main() -> None:
    solver, failures = nfvopt.get_solver("myopic"), []
    print("| set | family | networks | solved | with a request served | requests served | CPU seconds |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    for group in "sndlib", "topozoo":
        names = [name for name in topohub_names() if name.startswith(f"{group}/")]
        for family, requests in REQUESTS.items():
            served, started = [], time.process_time()
            for name in names:
                try:
                    served.append(solver.solve(generate(family, name, requests), time_limit=TIME_LIMIT).metrics.served)
                except nfvopt.NfvoptError as error:
                    failures.append(f"{name}, {family}: {error}")
            counts = f"{len(names)} | {len(served)} | {sum(map(bool, served))}"
            share, seconds = sum(served) / (requests * len(names)), time.process_time() - started
            print(f"| {group} | {family} | {counts} | {share:.0%} | {seconds:.1f} |", flush=True)
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
