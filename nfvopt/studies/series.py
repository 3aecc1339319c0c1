"""The sharing paper's metrics over time."""

import numpy as np
import pandas as pd

from nfvopt.model.result import Result


def time_series(result: Result) -> pd.DataFrame:
    """A row for each time at which a request arrives or a served one leaves, with the figures just after it.

    `in_service` and `bandwidth_utilisation` are of that moment; the others cover all arrivals so far.
    """
    served = {metrics.request: metrics for metrics in result.metrics.requests}
    events = []
    for request in result.instance.requests:
        if own := served.get(request.id):
            events.append((request.start, 1, 1, 1, own.admission_cost, own.revenue, own.bandwidth_share))
            events.append((request.end, 0, 0, -1, 0.0, 0.0, -own.bandwidth_share))
        else:
            events.append((request.start, 1, 0, 0, 0.0, 0.0, 0.0))
    columns = ["time", "arrived", "served", "in_service", "cost", "revenue", "share"]
    sums = pd.DataFrame(events, columns=columns, dtype=float).groupby("time").sum().cumsum()
    series = sums[["arrived", "served", "in_service"]].astype(int)
    limited = result.metrics.bandwidth_utilisation is not None
    return series.assign(
        acceptance=sums["served"] / sums["arrived"],
        mean_admission_cost=sums["cost"] / sums["served"],
        revenue=sums["revenue"],
        # Rounding would otherwise leave a trace of those that have gone.
        bandwidth_utilisation=sums["share"].clip(lower=0).where(sums["in_service"] > 0, 0.0) if limited else np.nan,
    )
