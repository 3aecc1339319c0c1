"""What a plan adds to the `latency` objective."""

from nfvopt.engine.compiled import kernel
from nfvopt.engine.plan import CROSS, RUN, Plan
from nfvopt.engine.problem import Problem


@kernel
def plan_latency(problem: Problem, request: int, plan: Plan) -> float:
    """Its delay plus `skew_weight` × its skew."""
    first = function = problem.requests[request].first_function
    end, total, branch = first + problem.requests[request].functions, 0.0, 0.0
    slowest, summed, branches, placed = 0.0, 0.0, 0, 0
    for move in plan:
        size = problem.functions[function].group_size if function < end else 0
        if move.kind == CROSS:
            branch += problem.arcs[move.place].delay
        elif move.kind == RUN:
            branch += problem.vnfs[problem.functions[move.function].vnf].delay
            if size:
                placed += 1
            else:
                total, branch, function = total + branch, 0.0, function + 1
        else:
            slowest, summed, branches, branch = max(slowest, branch), summed + branch, branches + 1, 0.0
            if placed == size:
                skew = max(branches * slowest - summed, 0.0)
                total += slowest + (branches - 1) * problem.branch_delay + problem.skew_weight * skew
                slowest, summed, branches, placed, function = 0.0, 0.0, 0, 0, function + size
    return total + branch
