from dataclasses import replace

import pytest

import nfvopt
from nfvopt import Instance, Link, Network, Node, Prices, Request, Vnf
from nfvopt.studies.series import time_series

# x holds 60 of the link's 100 Mb/s until 4, so y is rejected. z arrives as x leaves, and starts the replica anew.
INSTANCE = Instance(
    network=Network([Node("a", 1), Node("b")], [Link("a", "b", 1, 100)]),
    vnfs=[Vnf("f", 1, 100, deploy_cost=6)],
    requests=[
        Request(name, "a", "b", rate, ["f"], None, arrival, lifetime)
        for name, rate, arrival, lifetime in [("x", 60, 1, 3), ("y", 50, 2, 9), ("w", 10, 2, 1), ("z", 50, 4, 2)]
    ],
    prices=Prices(revenue_per_vnf=1),
)


def test_follows_arrivals_and_departures():
    series = time_series(nfvopt.get_solver("myopic").solve(INSTANCE))
    assert list(series.index) == [1, 2, 3, 4, 6]
    assert series.to_dict("list") == {
        "arrived": [1, 3, 3, 4, 4],
        "served": [1, 2, 2, 3, 3],
        "in_service": [1, 2, 1, 1, 0],
        "acceptance": [1, 2 / 3, 2 / 3, 3 / 4, 3 / 4],
        "mean_admission_cost": [6, 3, 3, 4, 4],
        "revenue": [180, 190, 190, 290, 290],
        "bandwidth_utilisation": pytest.approx([0.6, 0.7, 0.6, 0.5, 0]),
    }


def test_without_requests_it_has_its_columns_and_no_rows():
    assert time_series(nfvopt.get_solver("myopic").solve(replace(INSTANCE, requests=[]))).shape == (0, 7)
