import numpy as np

import nfvopt
from nfvopt.engine.chain.search import QUICK
from nfvopt.engine.pricing import Pricer
from nfvopt.engine.state import State


def test_the_clock_is_asked_after_the_first_request_whose_time_is_not_known_yet():
    pricer, requests = Pricer(State(nfvopt.load("abilene-30"))), np.arange(30, dtype=np.int32)
    cut_short = pricer.quote(pricer.base, requests, np.inf, QUICK, iter([False, True]).__next__).rows
    whole = pricer.quote(pricer.base, requests, np.inf, QUICK, lambda: False).rows
    assert cut_short["floor"].tolist() == [whole["floor"][0]] + [-np.inf] * 29
    assert (whole["floor"] > -np.inf).all()
