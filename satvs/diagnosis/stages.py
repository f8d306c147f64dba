"""Running one stage of a diagnosis within its fraction of the remaining time."""

from collections.abc import Callable

from satvs.budget import allot_time
from satvs.deadline import OutOfTime, run_with_timeout


def try_stage(time_fraction: float, stage: Callable[[], object]) -> bool:
    """Run `stage`, which stores its results as it goes, and return whether it finished."""
    try:
        with allot_time(time_fraction):
            run_with_timeout(stage)
    except OutOfTime:
        return False
    return True
