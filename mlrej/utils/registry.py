"""Named methods, imported only when used, so that listing them costs nothing."""

import inspect
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Generic, NamedTuple, TypeVar

from mlrej.errors import InputError
from mlrej.settings import OwnMethod

T = TypeVar("T")
_IMPORT_PATH = re.compile(r"([\w.]+:[\w.]+)(?::(.*))?")
_CONSTANTS = {"True": True, "False": False, "None": None}


class Entry(NamedTuple):
    target: str
    """`module:Class`."""
    summary: str
    """One line for a menu."""
    options: dict[str, Any] | None = None


class Registry(dict[str, Entry], Generic[T]):
    """The methods of one kind, by the name that users give. See `create`.

    Names from projects and model files reach only `create`, which imports nothing but the entries.
    Users' code comes in through `find`.
    """

    def __init__(self, what: str, group: str, adapter: str, entries: dict[str, Entry]) -> None:
        """`group` names the entry points; `adapter` gives a user's method the shape of ours."""
        super().__init__(entries)
        self.what, self.group, self.adapter = what, group, adapter
        self.variable = group.upper().replace(".", "_")

    def create(self, spec: Any, **context: Any) -> T:
        """Build a method.

        Parameters
        ----------
        spec : str, function, class or object
            `name` or `name:option=value,...`, or a method of your own, which is left untouched.
        **context
            Further options, of which the method gets those that it takes.

        Returns
        -------
        The method, not yet fitted.
        """
        made: T
        if isinstance(spec, str):
            name, _, written = spec.partition(":")
            if name not in self:
                raise InputError(f"Unknown {self.what} '{name}'. Choose from: {', '.join(self)}.")
            factory = resolve_name(self[name].target)
            options = _taken(factory, context) | (self[name].options or {})
            made = _build(factory, options | _parse(written, factory, name), spec)
        else:
            own = OwnMethod.of(spec)
            made = resolve_name(self.adapter)(_instance(own, context), own.name, context)
        return made

    def installed(self) -> dict[str, str]:
        """Users' methods that packages or the environment offer: `module:name` by name."""
        paths = map(_IMPORT_PATH.fullmatch, os.environ.get(self.variable, "").split())
        offered = {path[0]: path[1] for path in paths if path}
        return {k: v for k, v in _entry_points(self.group).items() if k not in self} | offered

    def find(self, spec: Any, importing: bool = True) -> str | OwnMethod:
        """What to give `Settings` for a method that a user has named.

        Beyond our own names, `spec` may be an installed one or, if `importing`, any `module:name`.
        Options may follow either.
        """
        if not isinstance(spec, str):
            return "" if spec is None else OwnMethod.of(spec)
        name, _, written = spec.partition(":")
        if not name or name in self:
            return spec
        installed, path = self.installed(), _IMPORT_PATH.fullmatch(spec)
        if name in installed:
            target = installed[name]
        elif path and (importing or path[1] in installed.values()):
            target, written = path[1], path[2] or ""
        else:
            known = ", ".join([*self, *installed])
            raise InputError(f"Unknown {self.what} '{name}'. Choose from: {known}.")
        method = _import(target, self.what)
        shown = spec if name in installed else spec.partition(":")[2]
        return OwnMethod(method, shown, _parse(written, method, shown.partition(":")[0]))


@cache
def _entry_points(group: str) -> dict[str, str]:
    from importlib.metadata import entry_points

    return {each.name: f"{each.module}:{each.attr}" for each in entry_points(group=group)}


def _import(target: str, what: str) -> Any:
    # An installed command does not look in the working folder, where a researcher's file is.
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        return resolve_name(target)
    except Exception as error:  # Importing runs the user's code, which can fail in any way.
        raise InputError(
            f"The {what} {target} could not be imported: {type(error).__name__}: {error}"
        ) from error


def _instance(own: OwnMethod, context: dict[str, Any]) -> Any:
    """A fresh object, or a function with its options bound."""
    method = own.method
    if inspect.isclass(method):
        return _build(method, _taken(method, context) | own.options, own.name)
    if inspect.isroutine(method) or isinstance(method, partial):
        bound = getattr(method, "keywords", {})
        return partial(method, **_taken(method, context) | bound | own.options)
    if not hasattr(method, "get_params"):
        return deepcopy(method)
    from sklearn.base import clone

    return clone(method).set_params(**own.options)


def _parameters(method: Any) -> list[str]:
    if not inspect.isclass(method) and hasattr(method, "get_params"):
        return list(method.get_params())
    if inspect.isclass(method) or inspect.isroutine(method) or isinstance(method, partial):
        with suppress(ValueError):  # Compiled functions may have no signature.
            return list(inspect.signature(method).parameters)
    return []


def _taken(method: Any, context: dict[str, Any]) -> dict[str, Any]:
    known = _parameters(method)
    return {key: value for key, value in context.items() if key in known}


def _parse(written: str, method: Any, name: str) -> dict[str, Any]:
    known, options = _parameters(method), {}
    for pair in filter(None, written.split(",")):
        key, _, value = (part.strip() for part in pair.partition("="))
        if key not in known or not value:
            takes = ", ".join(f"{each}=..." for each in known) or "no options"
            raise InputError(f"'{pair}' is not an option of {name}, which takes {takes}.")
        options[key] = _value(value)
    return options


def _value(text: str) -> Any:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return _CONSTANTS.get(text, text)


def _build(factory: Callable[..., Any], options: dict[str, Any], spec: str) -> Any:
    try:
        return factory(**options)
    except TypeError as error:
        raise InputError(f"'{spec}' lacks an option or has one of the wrong kind.") from error
