"""Where an experiment keeps its finished runs, so that it can go on after an interruption.

The folder holds arrays and JSON. It names methods only to show them.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from mlrej.errors import InputError
from mlrej.evaluation.trial import Trial
from mlrej.experiments.fingerprints import fingerprint
from mlrej.model_file import tree
from mlrej.scores import Scores
from mlrej.utils.arrays import is_sound, reading_arrays, write_arrays
from mlrej.utils.atomic import replacing

Key = tuple[str, str, int]
"""A collection, a method and a run."""


class ChangedError(InputError):
    """A folder holds the results of other data, methods or code."""


@dataclass(unsafe_hash=True)
class Folder:
    path: Path

    @contextmanager
    def opened(self, facts: Mapping[Key, Mapping[str, str]]) -> Iterator[None]:
        """Hold the folder, if it was made with none of these things different.

        `facts` gives, for each result, a digest or a version of each thing that it depends on. They
        are recorded with the result, so things may be added, and one that failed may be put right.
        """
        (self.path / "runs").mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / "runs" / "lock").acquire(timeout=0)
        except Timeout as error:
            raise InputError(f"Another experiment is running in {self.path}.") from error
        with lock:
            known = self._known()
            now = {name: digest for each in facts.values() for name, digest in each.items()}
            if changed := [name for name in now if known.get(name, now[name]) != now[name]]:
                more = f" and {len(changed) - 3} more" if len(changed) > 3 else ""
                raise ChangedError(
                    f"{self.path} holds results from before a change to "
                    f"{', '.join(changed[:3])}{more}. They cannot be mixed with new ones. "
                    "Give another folder, or delete this one."
                )
            self._facts, self._recorded = facts, known
            yield

    def has(self, key: Key) -> bool:
        """A damaged result is made again."""
        return is_sound(self._file(key))

    def changed_at(self) -> int:
        return self._record.stat().st_mtime_ns

    def load(self, key: Key) -> Trial:
        with reading_arrays(self._file(key)) as arrays:
            fields = tree.decode(json.loads(arrays["tree"].tobytes()), arrays, tree.Saved)
            return Trial(**fields | {"scores": Scores(**fields["scores"])})

    def save(self, key: Key, trial: Trial) -> None:
        if not self._facts[key].keys() <= self._recorded.keys():
            self._recorded |= self._facts[key]
            with replacing(self._record) as partial:
                partial.write_text(json.dumps(self._recorded, indent=1), "utf-8")
        fields = {name: getattr(trial, name) for name in trial.__dataclass_fields__}
        arrays: dict[str, Any] = {}
        content = json.dumps(tree.encode(fields | {"scores": vars(trial.scores)}, arrays))
        write_arrays(self._file(key), arrays | {"tree": np.frombuffer(content.encode(), np.uint8)})

    @property
    def _record(self) -> Path:
        return self.path / "experiment.json"

    def _known(self) -> dict[str, str]:
        if not any((self.path / "runs").glob("*.npz")):
            return {}
        try:
            return dict(json.loads(self._record.read_bytes()))
        except (FileNotFoundError, TypeError, ValueError) as error:
            raise ChangedError(
                f"{self._record} is missing or damaged, so the runs beside it cannot be trusted. "
                "Give another folder, or delete this one."
            ) from error

    def _file(self, key: Key) -> Path:
        return self.path / "runs" / f"{fingerprint(key)[:32]}.npz"
