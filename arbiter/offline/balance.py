"""Runs a study of balance on this machine's cores."""

import operator
from collections.abc import Callable, Sequence
from typing import TypeVar

from arbiter.analysis.balance.study import Balance, Study
from arbiter.offline.local_workers import LocalWorkers

T = TypeVar("T")


def run_study(study: Study, workers: int, after_job: Callable[[], object]) -> Balance:
    with LocalWorkers(workers) as pool:

        def run(jobs: Sequence[Callable[[], T]]) -> list[T]:
            results = []
            # One worker is this process, which spares the pickling.
            for result in pool.map(operator.call, jobs) if workers > 1 else map(operator.call, jobs):
                results.append(result)
                after_job()
            return results

        return study.run(run)
