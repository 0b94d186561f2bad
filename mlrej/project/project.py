"""A project: its store, with the workflows as methods."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PureWindowsPath

from mlrej.collection import Result
from mlrej.formats import ReadOptions
from mlrej.project.jobs import Job, Name
from mlrej.project.store.batches import Batch, Cut
from mlrej.project.store.imports import ImportReport
from mlrej.project.store.models import ModelInfo
from mlrej.project.store.store import Store
from mlrej.project.workflows import cutting, damage, importing, results
from mlrej.project.workflows.auditing import Auditing
from mlrej.settings import Settings
from mlrej.utils.folders import file_name
from mlrej.utils.progress import Progress, silent


class Project(Store):
    """A collection with its tags and models, in one folder. `Home` makes and finds projects.

    Parameters
    ----------
    folder : Path

    Attributes
    ----------
    items, labels, batches, queue, tags, questions, flags, imports, models
        The parts of its store.
    """

    def import_files(
        self,
        paths: Sequence[Path],
        options: ReadOptions | None = None,
        test: bool = False,
        progress: Progress = silent,
    ) -> ImportReport:
        """Add the items of files or folders. With `test`, labelled ones become a test part."""
        return importing.import_files(self, paths, options, test, progress)

    def train(
        self, settings: Settings | None = None, progress: Progress = silent, use: bool = True
    ) -> ModelInfo:
        """Train a model and score every batch. Once review has begun, only `use_model` uses it."""
        # Training loads Numba, which the first page should not wait for.
        from mlrej.project.workflows import training

        return training.train(self, settings or Settings(), progress, use)

    def label(self, progress: Progress = silent) -> None:
        """Score new batches with the model in use."""
        from mlrej.project.workflows import training

        training.label(self, progress)

    def send_to_review(self, batch: Batch, cut: Cut) -> None:
        """Queue what the cut rejects, and accept what there is evidence for. Tags stay."""
        cutting.send(self, batch, cut)

    def changes(self, model: ModelInfo) -> list[cutting.Change]:
        """What `use_model` would do to the batches that are not finished."""
        return cutting.changes(self, model)

    def use_model(self, model: ModelInfo) -> None:
        """Apply a newer model, or go back to an older one."""
        cutting.use_model(self, model)

    def audit(self, batch: Batch) -> Auditing:
        """The audit of a batch that has been sent to review."""
        return Auditing(self, batch)

    def results(self, rows: Iterable[int] | None = None) -> Iterator[Result]:
        """Each item (or those in `rows`) as it stands, in the order of import."""
        return results.results(self, rows)

    def export(self, format: str, path: Path, progress: Progress = silent) -> None:
        """Write the collection as it stands at this moment, in one of `formats.WRITERS`."""
        results.export(self, format, path, progress)

    def lost_labels(self) -> list[str]:
        """A warning for each batch whose automatic labels are lost until the next training."""
        return damage.lost_labels(self)

    def export_path(self, name: str) -> Path:
        """Where the app keeps a file for download."""
        (self.folder / "exports").mkdir(exist_ok=True)
        return self.folder / "exports" / file_name(PureWindowsPath(name).name)

    def job(self, name: Name) -> Job:
        return Job(self.folder, name)
