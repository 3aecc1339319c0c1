"""A state whose requests come and go. Their rows are used again, so it grows only with those present at once."""

from dataclasses import replace

from nfvopt.engine.compiled import padded
from nfvopt.engine.conversion import request_arrays
from nfvopt.engine.state import State
from nfvopt.model.instance import Instance, Request
from nfvopt.model.limits import MAX_CHAIN


class LiveState(State):
    def __init__(self, instance: Instance, seed: int = 0) -> None:
        super().__init__(replace(instance, requests=()), seed)
        self.requests: list[Request] = []
        self._spare_rows: list[int] = []

    def add(self, request: Request) -> int:
        """Gives a request, whose nodes and VNFs the instance has, a row."""
        rows, functions = request_arrays(self.instance, [request], self.translator.nodes)
        if self._spare_rows:
            row = self._spare_rows.pop()
            self.requests[row] = request
        else:
            row = len(self.requests)
            self.requests.append(request)
            if row == len(self.problem.requests):
                self._grow(2 * row + 1)
        first = rows["first_function"] = row * MAX_CHAIN
        self.problem.requests[row] = rows[0]
        self.problem.functions[first : first + len(functions)] = functions
        return row

    def remove(self, row: int) -> None:
        """Frees the row, and whatever its request holds."""
        if self.ledger.bookings[row]["served"]:
            self.release(row)
        self._spare_rows.append(row)

    def _grow(self, rows: int) -> None:
        problem = self.problem
        self.problem = problem._replace(
            requests=padded(problem.requests, rows), functions=padded(problem.functions, rows * MAX_CHAIN)
        )
        self.ledger = self.ledger._replace(bookings=padded(self.ledger.bookings, rows))
