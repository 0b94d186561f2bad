"""Multi-label classification with a reject option. docs/python.md lists the public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlrej.classifier import RejectClassifier
    from mlrej.errors import MlrejError
    from mlrej.estimate import Estimate
    from mlrej.experiments.datasets import load_xy
    from mlrej.experiments.run import run_experiment
    from mlrej.model import Model
    from mlrej.settings import Settings

__version__ = "0.1.0"
__all__ = [
    "Estimate",
    "MlrejError",
    "Model",
    "RejectClassifier",
    "Settings",
    "load_xy",
    "run_experiment",
]
_MODULES = {
    "Estimate": "estimate",
    "MlrejError": "errors",
    "Model": "model",
    "RejectClassifier": "classifier",
    "Settings": "settings",
    "load_xy": "experiments.datasets",
    "run_experiment": "experiments.run",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command's help needs no numerical library.
    if name not in _MODULES:
        raise AttributeError(f"module 'mlrej' has no attribute '{name}'")
    return getattr(import_module(f"mlrej.{_MODULES[name]}"), name)
