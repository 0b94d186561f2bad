"""Numba's `njit`, with a cache of compiled code that is never more than a saving of time."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core import caching

_FunctionCache: Any = caching.FunctionCache


def njit(cache: bool = False, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Numba's own fails if no folder can be written, the disk is full or the cache is damaged."""

    def compiled(function: Callable[..., Any]) -> Any:
        dispatcher: Any = numba.njit(**options)(function)
        if cache:
            with suppress(RuntimeError):
                dispatcher._cache = _ForgivingCache(function)
        return dispatcher

    return compiled


class _ForgivingCache(_FunctionCache):  # type: ignore[misc]
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # A damaged pickle can fail in any way.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)
