"""Runs tasks on joblib's workers, within a budget, and saves each result so a run can resume."""

import math
import shutil
import time
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import joblib
from threadpoolctl import threadpool_limits
from tqdm import tqdm


class Allowance(NamedTuple):
    """Values of time.time()."""

    search_until: float  # half of this task's fair share; the rest is for its final fits
    stage_until: float


Task = Callable[[Allowance], Any]  # None if it gave up


class Runner:
    """`identity` is everything that the results depend on. The clock starts at `started`."""

    def __init__(
        self, folder: Path, identity: Any, workers: int, budget: float | None, started: float
    ) -> None:
        self._folder, self._identity, self._workers = (
            folder,
            joblib.hash((identity, budget)),
            workers,
        )
        self._budget, self._started = budget or math.inf, started

    def run(
        self, title: str, tasks: Mapping[Any, Task], share: float, required: int = 0
    ) -> dict[Any, Any]:
        """The results, in the tasks' order. Once `share` of the budget has gone, only the first
        `required` tasks still start."""
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        paths = {
            key: self._folder / joblib.hash((self._identity, title, repr(key))) for key in tasks
        }
        results = {key: joblib.load(path) for key, path in paths.items() if path.exists()}
        deadline = self._started + share * self._budget
        calls = [
            joblib.delayed(_attempt)(
                key, task, deadline, math.ceil((len(tasks) - at) / self._workers), at < required
            )
            for at, (key, task) in enumerate(tasks.items())
            if key not in results
        ]
        label = f"{title} (resumed)" if results else title
        with tqdm(desc=label, total=len(tasks), initial=len(results), mininterval=1) as progress:
            for key, result in joblib.Parallel(return_as="generator_unordered", batch_size=1)(
                calls
            ):
                progress.update()
                if result is not None:
                    results[key] = result
                    partial = paths[key].with_suffix(".partial")
                    joblib.dump(result, partial)
                    partial.replace(paths[key])
        return {key: results[key] for key in tasks if key in results}

    def has_spent(self, share: float) -> bool:
        return time.time() > self._started + share * self._budget

    def finish(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def _attempt(
    key: Hashable, task: Task, deadline: float, rounds_left: int, required: bool
) -> tuple[Hashable, Any]:
    now = time.time()
    if now > deadline and not required:
        return key, None
    with threadpool_limits(1):  # the same sums, so the same result, on any number of cores
        return key, task(Allowance(now + (deadline - now) / rounds_left / 2, deadline))
