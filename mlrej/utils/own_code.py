"""Calling a user's own method, and checking what it returns."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from mlrej.errors import InputError, MlrejError

_OURS = Path(__file__).parents[1]


@contextmanager
def running(who: str, advice: str = "") -> Iterator[None]:
    """Say whose code failed, and where. Python still shows the whole traceback, as the cause."""
    try:
        yield
    except (MlrejError, MemoryError):
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        hers = next((x for x in frames if not Path(x.filename).is_relative_to(_OURS)), frames[-1])
        place = f"{Path(hers.filename).name}, line {hers.lineno}"
        reason = f"{type(error).__name__}: {' '.join(str(error).split())}".rstrip(".")
        raise InputError(f"{who} failed ({place}): {reason}. {advice}".strip()) from error


def checked(result: Any, shape: tuple[int, ...], who: str, wanted: str) -> Any:
    """The result as an array of finite numbers of this shape. `wanted` describes it in words."""
    must = f"{who} must return {wanted}"
    if result is None:
        raise InputError(f"{must}, but it returned None.")
    try:
        array = np.asarray(result.toarray() if sparse.issparse(result) else result, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{must}, but its result is not an array of numbers.") from error
    if array.shape != shape:
        raise InputError(f"{must}, in the shape {shape}, but its result has {array.shape}.")
    if not np.isfinite(array).all():
        raise InputError(f"{must}, but its result holds NaN or infinity.")
    return array
