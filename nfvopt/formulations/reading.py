"""From the values of a model's variables to a solution."""

from collections import deque

from nfvopt.formulations.algebra import Model, chosen
from nfvopt.formulations.itinerary import Fork, Function, Hop, Itinerary, Leg
from nfvopt.formulations.layout import Pool, Site
from nfvopt.formulations.packing import pack_batch, pack_in_time
from nfvopt.formulations.replicas import joins, started
from nfvopt.formulations.routing import moves
from nfvopt.model.errors import InputError, InvalidSolutionError
from nfvopt.model.evaluate import evaluate
from nfvopt.model.solution import GroupStep, Placement, Solution, Step


def read_solution(model: Model) -> Solution:
    """The solution that a solver has loaded into `model`, checked by the evaluator."""
    if model.served and all(served.value is None for served in model.served.values()):
        raise InputError("the model holds no solution; solve it first")
    solution = Reading(model).solution
    if violations := evaluate(model.layout.instance, solution).violations:
        raise InvalidSolutionError(f"the model's values break a rule: {violations[0]}")
    return solution


class Reading:
    """`solution` is not yet checked. At the `misfits`, the replicas could not be made to match the model's count."""

    def __init__(self, model: Model) -> None:
        self._model, self._layout = model, model.layout
        self._places: dict[Function, tuple[str, int]] = {}
        self.misfits: set[Site] = set()
        for pool in self._layout.pools:
            functions = [function for function in pool.functions if chosen(joins(model, function, pool))]
            for number, replica in enumerate(self._replicas(pool, functions), pool.number):
                self._places.update(dict.fromkeys(replica, (pool.node.id, number)))
        served = (each for each in self._layout.itineraries if chosen(model.served[each.request.id]))
        self.solution = Solution(tuple(map(self._placement, served)))

    def _replicas(self, pool: Pool, functions: list[Function]) -> list[list[Function]]:
        if pool.kind == "own":
            return [[function] for function in functions]
        if pool.size == 1 or not functions:
            return [functions]
        model, layout = self._model, self._layout
        counted = {period: round(model.replicas[*pool.key, period].value) for period in layout.present[pool]}
        if layout.lengths == [1.0]:
            fewer = not layout.rewards_replicas(pool.node, pool.vnf)
            replicas = pack_batch(functions, pool.vnf.capacity, counted[0], fewer=fewer)
        else:
            replicas = pack_in_time(functions, pool.vnf.capacity)
        lives = [{period for f in replica for period in layout.periods(f.request)} for replica in replicas]
        starts = sum(round(started(model, pool, period).value) for period in counted)
        if len(replicas) > starts or any(sum(at in life for life in lives) != counted[at] for at in counted):
            self.misfits.add(pool.site)
        return replicas

    def _placement(self, itinerary: Itinerary) -> Placement:
        request, node = itinerary.request, itinerary.request.source
        steps: list[Step | GroupStep] = []
        for stage in itinerary.stages:
            if isinstance(stage, Fork):
                merge = next((end for end in stage.merge_nodes if chosen(self._model.merge[*stage.key, end])), node)
                branches = (self._branch(branch, hops, node, merge) for branch, hops in enumerate(stage.branches))
                steps.append(GroupStep(tuple(branch for branch in branches if branch)))
                node = merge
            else:
                steps.append(step := self._step(stage, node, request.target))
                node = step.route[-1]
        return Placement(request.id, tuple(steps))

    def _branch(self, branch: int, hops: list[Hop], node: str, merge: str) -> tuple[Step, ...]:
        steps: list[Step] = []
        for hop in hops:
            function = hop.function
            if any(chosen(self._model.runs[*function.key, branch, at]) for at in function.nodes) if function else steps:
                steps.append(self._step(hop, node, merge))
                node = steps[-1].route[-1]
        return tuple(steps)

    def _step(self, hop: Hop, start: str, end: str) -> Step:
        if hop.function not in self._places:
            return Step(self._route(hop.leg, start, end))
        node, number = self._places[hop.function]
        return Step(self._route(hop.leg, start, node), hop.function.vnf.id, number)

    def _route(self, leg: Leg, start: str, end: str) -> tuple[str, ...]:
        """Leaves out any loop of the flow, which can only add cost, load and delay."""
        taken = [move.route for move, variable in moves(self._model, leg) if chosen(variable)]
        routes: dict[str, tuple[str, ...]] = {start: (start,)}
        frontier = deque([start])
        while frontier:
            node = frontier.popleft()
            for route in taken:
                if route[0] == node and route[-1] not in routes:
                    routes[route[-1]] = routes[node] + route[1:]
                    frontier.append(route[-1])
        return routes.get(end, (start, end))
