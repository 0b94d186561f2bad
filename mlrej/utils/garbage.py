"""How often Python looks for cycles."""

import gc


def collect_seldom() -> None:
    """For mlrej's own processes. By default, up to half of any bulk work goes into looking."""
    gc.set_threshold(100_000)
