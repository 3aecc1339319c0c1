from collections import Counter
from collections.abc import Iterator, Sequence

from nfvopt.cli.arguments import InstanceArgument
from nfvopt.cli.new_instance import OutputOption, check_output, save_and_describe
from nfvopt.instances.library import load
from nfvopt.instances.parallelize import is_declared, parallelize
from nfvopt.model.instance import Group, Instance

_SHOWN = 10


def command(source: InstanceArgument, output: OutputOption) -> None:
    """Group the functions that may run side by side. It goes by what the VNFs read, write and drop."""
    check_output(output, [source])
    before = load(source)
    after = parallelize(before)
    save_and_describe(after, output, _notes(before, after))


def _notes(before: Instance, after: Instance) -> Iterator[str]:
    pairs = zip(before.requests, after.requests, strict=True)
    changed = Counter(new.chain for old, new in pairs if new.chain != old.chain)
    yield f"Formed groups in {changed.total()} of {len(after.requests)} chains."
    for chain, count in changed.most_common(_SHOWN):
        yield f"{count} × {_spelt(chain)}"
    if len(changed) > _SHOWN:
        yield f"... and {len(changed) - _SHOWN} more kinds"
    in_order = {stage for request in after.requests for stage in request.chain}
    if silent := [vnf.id for vnf in after.vnfs if vnf.id in in_order and not is_declared(vnf)]:
        names = ", ".join(map(repr, silent[:_SHOWN])) + (" and more" if len(silent) > _SHOWN else "")
        yield f"Kept in order, for want of `reads` or `writes`: {names}."


def _spelt(chain: Sequence[str | Group]) -> str:
    return " > ".join(stage if isinstance(stage, str) else f"({' | '.join(stage.parallel)})" for stage in chain)
