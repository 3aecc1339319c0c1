"""The independent judge of a solution. It shares no logic with any solver."""

from math import fsum

from nfvopt.model.bulk import building_in_bulk
from nfvopt.model.errors import require_type
from nfvopt.model.instance import Instance, require_instance
from nfvopt.model.metrics import Evaluation, Metrics, RequestMetrics, Violation
from nfvopt.model.solution import Placement, Solution
from nfvopt.model.timeline import Timeline
from nfvopt.model.trace import Trace, Tracer


@building_in_bulk()
def evaluate(instance: Instance, solution: Solution) -> Evaluation:
    """Lists every rule that `solution` breaks, and measures it."""
    require_instance(instance)
    require_type(solution, Solution, "give a result's `solution`, or what nfvopt.load_solution reads")
    placements, violations = _by_request(instance, solution)
    tracer, timeline = Tracer(instance), Timeline(instance)
    served: list[RequestMetrics] = []
    bandwidth_time = 0.0
    for request in sorted((r for r in instance.requests if r.id in placements), key=lambda r: r.start):
        trace = tracer.follow(request, placements[request.id])
        if not trace.malformed:
            served.append(_measure(instance, trace, *timeline.admit(trace)))
            bandwidth_time += served[-1].bandwidth_share * request.duration
    timeline.finish()

    cost = timeline.costs()
    revenue = fsum(request.revenue for request in served)
    delay = fsum(request.delay for request in served)
    skew = fsum(request.skew for request in served)
    objectives = {
        "cost": cost.total,
        "profit": revenue - cost.total,
        "latency": delay + instance.parallel.skew_weight * skew,
    }
    metrics = Metrics(
        served=len(served),
        objective=objectives[instance.objective],
        cost=cost,
        revenue=revenue,
        delay=delay,
        skew=skew,
        buffer=fsum(request.buffer for request in served),
        acceptance=len(served) / len(instance.requests) if instance.requests else None,
        mean_admission_cost=fsum(request.admission_cost for request in served) / len(served) if served else None,
        bandwidth_utilisation=bandwidth_time / (instance.horizon or 1.0) if timeline.limited_links else None,
        requests=tuple(served),
        nodes=timeline.node_use(),
        replicas=timeline.replica_use(),
        links=timeline.link_use(),
    )
    return Evaluation((*violations, *tracer.violations, *timeline.violations()), metrics)


def _by_request(instance: Instance, solution: Solution) -> tuple[dict[str, Placement], list[Violation]]:
    known = {request.id for request in instance.requests}
    placements: dict[str, Placement] = {}
    violations = []
    for placement in solution.placements:
        if placement.request not in known:
            violations.append(Violation("request", f"the instance has no request {placement.request!r}"))
        elif placement.request in placements:
            violations.append(Violation("request", f"request {placement.request!r} is placed more than once"))
        else:
            placements[placement.request] = placement
    return placements, violations


def _measure(instance: Instance, trace: Trace, admission_cost: float, bandwidth_share: float) -> RequestMetrics:
    request, prices, functions = trace.request, instance.prices, len(trace.functions)
    price = prices.revenue_per_vnf * functions + prices.revenue_per_hop * (functions + 1)
    return RequestMetrics(
        request=request.id,
        delay=trace.delay,
        slack=None if request.max_delay is None else request.max_delay - trace.delay,
        branches=trace.branches,
        skew=trace.skew,
        buffer=trace.buffer,
        admission_cost=admission_cost,
        revenue=request.rate * price * request.duration,
        bandwidth_share=bandwidth_share,
    )
