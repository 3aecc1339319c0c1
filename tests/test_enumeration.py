import pytest

from tests.support import examples
from tests.support.enumeration import best_next, optimum, placements
from tests.support.tiny import tiny_instance


@pytest.mark.parametrize("name", examples.NAMES)
def test_enumeration_finds_each_example_s_optimum(name):
    expected = examples.metrics(name)
    assert optimum(examples.instance(name)) == pytest.approx((expected["served"], expected["objective"]))


def test_a_request_joins_a_replica_with_room_or_starts_one():
    instance = examples.instance("timed-profit")
    first, second, third, _ = instance.requests
    placed = placements(instance, first)
    # The one node has CPU for one replica: the second request must share, and the third comes after the first left.
    assert [p.steps[0].replica for p in placements(instance, second, placed)] == [0]
    # Five units of time × (3 processing + 3 forwarding − 0.6 of idle capacity filled).
    assert best_next(instance, second, placed) == pytest.approx(27)
    assert best_next(instance, third, placed) == best_next(instance, third)


def test_tiny_instances_repeat_and_keep_to_what_is_asked():
    assert tiny_instance(7) == tiny_instance(7)
    for seed in range(20):
        wanted = bool(seed % 2)
        instance = tiny_instance(seed, objective="profit", groups=wanted, timed=not wanted, requests=3)
        assert (instance.objective, instance.has_groups, instance.timed) == ("profit", wanted, not wanted)
        assert len(instance.requests) == 3
