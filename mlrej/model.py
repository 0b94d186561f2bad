"""A trained model: items in, decisions out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from mlrej import model_file, presets
from mlrej.calibration.lessons import Lessons, answer_matrices
from mlrej.collection import Answered, Item
from mlrej.decider import Decider
from mlrej.errors import InputError, MlrejError
from mlrej.explain import Explanation
from mlrej.scores import Decisions, Scores
from mlrej.settings import Objective
from mlrej.training import Trainable
from mlrej.utils.progress import Progress, silent


@dataclass
class Model(Trainable):
    """Features, scores, probabilities, thresholds and reliability for one kind of item.

    Parameters
    ----------
    settings : Settings, optional
        The preset, the F measure to aim at, and any methods that replace the preset's.

    Attributes
    ----------
    labels_ : list of str
        Label numbers are positions in this list. The labels of the training items come first, and
        then those that no item has.
    n_used_ : int
        How many of them the training items have.
    kind_ : {"text", "image", "features"}
    fields_ : dict
        For each field of the training items, why it is left out, or "" if it is used.
    from_names_ : bool
        Whether it started from the labels' names.
    held_out_ : HeldOut
        Each training item's scores from a fit without its fold. Empty with fewer than five.
    decider_ : Decider
    """

    _file = ""

    @property
    def fields_(self) -> dict[str, str]:
        if not self.record_:
            return {}
        return {each.name: "" for each in self.record_.fields} | self.record_.left_out

    @property
    def decider_(self) -> Decider:
        return self.pipeline_.decider_

    def scores(self, items: Sequence[Item], progress: Progress = silent) -> Scores:
        """Score new items.

        Parameters
        ----------
        items : list of Item
            Of the kind that the model was trained on.
        progress : callable, optional
            Called with the name of the step and the share that is done.

        Returns
        -------
        Scores
            Each item's shortlist, with probabilities. If the items mostly lack a field that the
            model relies on, those without it are marked as unfamiliar.
        """
        self._check_kind(items, "each item that this model learned from")
        with self._reporting_damage():
            scores = self.pipeline_.scores(
                lambda rows: self._views(items[rows]),
                len(items),
                progress,
                threads=not self._uses_encoder,  # Encoders use every core by themselves.
            )
            if self.unused_ and items:
                scores = self.unused_.add_to(scores, items, self._text_encoder)
        for empty in self.record_.lacking(items).values() if self.record_ else ():
            scores = replace(scores, unfamiliar=empty | scores.unknown)
        return scores

    def revised(self, items: Sequence[Item], answers: Sequence[Answered]) -> Scores:
        """Score items as if the model had had these answers. It is far quicker than `fit`.

        Parameters
        ----------
        items : list of Item
        answers : list of (Item, dict)
            As for `fit`. They take the place of the answers that the model has had.

        Returns
        -------
        Scores
        """
        asked, yes, no = answer_matrices(answers, self.labels_)
        if not asked or not items:
            return self.scores(items)
        before, views = copy(self), self._views(asked)
        before.pipeline_ = copy(self.pipeline_)
        before.pipeline_.lessons_ = tuple(each for each in self.pipeline_.lessons_ if each.picked)
        lessons = Lessons().fit(views, before.scores(asked), yes, no, views)
        return lessons.revise(before.scores(items), self._views(items))

    def lacking(self, items: Sequence[Item]) -> list[str]:
        """Find the fields that the model relies on and that these items mostly lack.

        Parameters
        ----------
        items : list of Item

        Returns
        -------
        list of str
        """
        return list(self.record_.lacking(items)) if self.record_ else []

    def decide(self, items: Sequence[Item], progress: Progress = silent) -> Decisions:
        """Label new items. The parameters are those of `scores`.

        Returns
        -------
        Decisions
            Each item's scores, chosen labels and reliability.
        """
        with self._reporting_damage():
            return self.decider_.decide(self.scores(items, progress))

    def decider(
        self,
        objective: Objective | None = None,
        beta: float | None = None,
        thresholds: str | None = None,
        reliability: str | None = None,
    ) -> Decider:
        """Make a decider that differs from this model's in the given choices.

        Parameters
        ----------
        objective, beta, thresholds, reliability : optional
            As for `Decider`. None keeps this model's choice.

        Returns
        -------
        Decider
            Not yet fitted; fit it on `held_out_`.
        """
        given: dict[str, Any] = {
            "objective": objective,
            "beta": beta,
            "thresholds": thresholds,
            "reliability": reliability,
        }
        changes = {name: value for name, value in given.items() if value is not None}
        return presets.decider(replace(self.settings, **changes))

    def explain(
        self, items: Sequence[Item], label_numbers: Sequence[Sequence[int]]
    ) -> list[Explanation]:
        """Say why labels are suggested.

        Parameters
        ----------
        items : list of Item
        label_numbers : list of lists of int
            For each item, the labels to explain, as positions in `labels_`.

        Returns
        -------
        list of Explanation
            For each item, the words behind those labels and the most similar training items.
        """
        self._check_kind(items, "each item that this model learned from")
        if not items or self.explainer_ is None:
            return [Explanation({n: [] for n in numbers}, []) for numbers in label_numbers]
        # No training item speaks for an unused label.
        n_scored = self.unused_.first if self.unused_ else len(self.labels_)
        scored = [[n for n in numbers if n < n_scored] for numbers in label_numbers]
        with self._reporting_damage():
            return self.explainer_.explain(
                items, self._views(items)[0], scored, self.featuriser_, self.pipeline_.scorer_
            )

    def save(self, path: Path) -> None:
        """Write the model as arrays and JSON. The file appears whole or not at all."""
        self.settings.check_savable()
        model_file.save(self, path)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a model that this or an earlier release saved. No code in the file is run."""
        model = model_file.load(path)
        if not isinstance(model, cls):
            raise InputError(f"{path.name} holds no model.")
        model._file = path.name
        return model

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        """Report a loaded model as damaged if its arrays turn out not to fit together."""
        try:
            yield
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            if isinstance(error, MlrejError) or not self._file:
                raise
            raise InputError(f"The model in {self._file} is damaged: {error}") from error

    @property
    def _uses_encoder(self) -> bool:
        return self.from_names_ or presets.uses_encoder(self.settings, self.kind_)
