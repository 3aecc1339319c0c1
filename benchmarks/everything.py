"""Time and peak memory of every feature, through the command line and through Python, on inputs not tuned on.

Each cell is a process of its own. A command's time is its whole process; Python's leaves out imports and compiling.
Memory is the process's peak. The ratios of stages compare CPU time. Needs Linux or macOS.

usage: python -m benchmarks.everything [targets] [files] [solvers] [shapes] [tools] [live]
"""

import compileall
import contextlib
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import nfvopt

NFVOPT = [sys.executable, "-m", "nfvopt"]
WORKLOADS = [sys.executable, "-m", "benchmarks.workloads"]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parents[1])}

# The arguments of `generate`: family, topology, requests, parameters.
INPUTS = {
    "small": ("sharing", "sndlib/polska", 25, {}),
    "medium": ("sharing", "gabriel/100/3", 500, {"max_delay": "30-90"}),
    "large": ("sharing", "gabriel/500/0", 10_000, {}),
    "large, loose deadlines": ("sharing", "gabriel/500/0", 10_000, {"max_delay": "60-180"}),
    "stream": ("sharing", "sndlib/germany50", 10_000, {"arrival_rate": 50, "max_delay": "20-60"}),
    "long stream": ("sharing", "sndlib/germany50", 100_000, {"arrival_rate": 50, "max_delay": "20-60"}),
    "world": ("sharing", "backbone/world", 200, {"max_delay": "unlimited"}),
    "fat tree": ("sharing", "fat-tree-12", 500, {"link_delay": 1, "link_cost": 0.1}),
    "chains of 20": ("sharing", "gabriel/100/3", 300, {"chain_length": 20, "max_delay": "30-90"}),
    "zero prices": (
        "sharing",
        "gabriel/100/3",
        500,
        dict.fromkeys(["processing_cost", "link_cost", "energy", "idle_node_cpu", "idle_vnf_cpu"], 0)
        | {"deploy_cost_factor": 0, "max_delay": "30-90"},
    ),
    "no deadlines": ("sharing", "gabriel/100/3", 500, {"max_delay": "unlimited"}),
    "tight deadlines": ("sharing", "gabriel/100/3", 500, {"max_delay": "3-8"}),
    "few groups": ("parallel", "sndlib/polska", 10, {}),
    "many groups": ("parallel", "gabriel/100/3", 100, {}),
}
SHAPES = list(INPUTS)[6:12]
TIME_LIMIT = 1


def process(*command):
    """Seconds, peak MB and output. The output is None if the process refused its input."""
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, env=ENVIRONMENT) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 2):
        raise SystemExit(f"failed: {command}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - started, megabytes, None if child.returncode else output


def in_python(workload, *arguments):
    return _measured_once(workload, json.dumps(arguments))


@cache
def _measured_once(workload, arguments):
    _, megabytes, output = process(*WORKLOADS, workload, arguments)
    return output and json.loads(output) | {"megabytes": megabytes}


def file_of(name):
    """Made in another process, since a child's peak memory starts from its parent's."""
    in_python("generate", f"{name}.json", *INPUTS[name])
    return f"{name}.json"


def solved(name, solver="myopic", time_limit=None):
    return in_python("solve", file_of(name), solver, time_limit, f"{name}.{solver}.{time_limit}.json")


def plan_of(name):
    solved(name)
    return f"{name}.myopic.None.json"


def row(task, name, command, figures, seconds="seconds"):
    cells = ["", ""]
    if command:
        whole, megabytes, output = process(*NFVOPT, *command)
        cells = ["refuses", ""] if output is None else [f"{whole:.2f}", f"{megabytes:,.0f}"]
    cells += [f"{figures[seconds]:.4f}", f"{figures['megabytes']:,.0f}"] if figures else ["refuses", ""]
    print(f"| {task} | {name} | {' | '.join(cells)} | {(figures or {}).get('note', '')} |", flush=True)


def heading():
    print("| Task | Input | Command (s) | Peak (MB) | Python (s) | Peak (MB) | |")
    print("| --- | --- | ---: | ---: | ---: | ---: | --- |")


def stages(name):
    """The figures of reading, `myopic`, checking and writing."""
    instance, plan = file_of(name), plan_of(name)
    writing = solved(name) | solved(name)["writing"]
    reading, checking = in_python("read", instance), in_python("check", instance, plan)
    return {"reading": reading, "`myopic`": solved(name), "checking": checking, "writing": writing}


def targets():
    def line(what, ratio, most):
        print(f"| {what} | {ratio:.2f} | {most} | {'met' if ratio <= most else 'MISSED'} |", flush=True)

    print("| Ratio | Measured | At most | |\n| --- | ---: | ---: | --- |")
    commands = {
        "numpy": [sys.executable, "-c", "import numpy"],
        "--help": [*NFVOPT, "--help"],
        "check": [*NFVOPT, "check", file_of("small"), plan_of("small")],
        "solve --solver myopic": [*NFVOPT, "solve", file_of("small"), "--solver", "myopic"],
    }
    rounds = [[process(*command)[0] for command in commands.values()] for _ in range(7)]
    numpy, *others = map(min, zip(*rounds, strict=True))
    for name, seconds, most in zip(list(commands)[1:], others, (3, 3, 10), strict=True):
        line(f"`{name}` to `import numpy`", seconds / numpy, most)
    few, many = stages("stream"), stages("long stream")
    for stage in few:
        for figure, word in ("cpu", "CPU time"), ("megabytes", "peak memory"):
            line(f"100,000 requests to 10,000: {word} of {stage}", many[stage][figure] / few[stage][figure], 13)
    for name in "large", "large, loose deadlines":
        seconds = {stage: figures["cpu"] for stage, figures in stages(name).items()}
        myopic = seconds.pop("`myopic`")
        line(f"Reading, checking and writing to `myopic`: {name}", sum(seconds.values()) / myopic, 1)


def files():
    heading()
    for name in "small", "large", "long stream":
        family, topology, requests, parameters = INPUTS[name]
        options = [f"--{option.replace('_', '-')}={value}" for option, value in parameters.items()]
        command = ["generate", family, "--topology", topology, "--requests", requests, *options, "-o", "made.json"]
        row("generate, write", name, command, in_python("generate", file_of(name), *INPUTS[name]))
        figures = stages(name)
        row("read", name, None, figures["reading"])
        row("myopic", name, ["solve", file_of(name), "--solver", "myopic", "-o", "plan.json"], figures["`myopic`"])
        row("explain rejections", name, None, figures["`myopic`"], "explaining")
        row("write the solution", name, None, figures["writing"])
        row("check", name, ["check", file_of(name), plan_of(name)], figures["checking"])


def solver_row(solver, name):
    figures = solved(name, solver, TIME_LIMIT)
    command = ["solve", file_of(name), "--solver", solver, "--time-limit", TIME_LIMIT]
    row(f"{solver}, {TIME_LIMIT} s limit", name, figures and command, figures)


def solvers():
    heading()
    for solver in nfvopt.solver_names():
        takes_cost = in_python("objectives", solver)["cost"]
        for name in ("small", "medium") if takes_cost else ("few groups", "many groups"):
            solver_row(solver, name)


def shapes():
    heading()
    for name in (*SHAPES, "many groups"):
        for solver in "myopic", "auto":
            row(f"{solver}, {TIME_LIMIT} s limit", name, None, solved(name, solver, TIME_LIMIT))


def tools():
    heading()
    for name in "small", "large":
        instance, folder = json.loads(Path(file_of(name)).read_bytes()), Path(name)
        folder.mkdir()
        requests = [request | {"chain": " > ".join(request["chain"])} for request in instance["requests"]]
        network = {table: instance["network"][table] for table in ("nodes", "links")}
        for table, rows in (network | {"vnfs": instance["vnfs"], "requests": requests}).items():
            with (folder / f"{table}.csv").open("w", newline="", encoding="utf-8") as file:
                writer = csv.DictWriter(file, dict.fromkeys(field for entry in rows for field in entry))
                writer.writeheader()
                writer.writerows(rows)
        row("import CSV", name, ["import", folder, "-o", "made.json"], in_python("import_tables", name))
        given = file_of(name), plan_of(name)
        row("plot", name, ["plot", *given, "-o", "plot.png"], in_python("plot", *given))
    instances, entrants = [file_of("small"), file_of("medium")], "myopic,bwga,gaa"
    command = ["study", *instances, "--solvers", entrants, "--seeds", 5, "--out", "by-command"]
    row("study of 30 runs, report", "small, medium", command, in_python("study", instances, entrants, 5))


def live():
    heading()
    for name in "small", "stream", "world":
        row("admit and release", name, None, in_python("live", file_of(name)))


def main():
    sections = {section.__name__: section for section in (targets, files, solvers, shapes, tools, live)}
    if not sections.keys() >= set(sys.argv[1:]):
        raise SystemExit(__doc__)
    compileall.compile_dir(Path(nfvopt.__file__).parent, quiet=2)  # as installing does
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in sys.argv[1:] or sections:
            print(f"\n## {name.capitalize()}\n")
            sections[name]()


if __name__ == "__main__":
    main()
