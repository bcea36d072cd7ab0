"""Estimators that average a fleet of networks."""

import copy
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, Self

from numpy.typing import ArrayLike

from . import _core
from ._arrays import Hold, borrow
from ._base import Estimator
from ._fitting import Job, train
from ._parameters import as_written, set_settings, widths
from ._tasks import Classifier, Regressor

_DEFAULTS = _core.ensemble_options()


@dataclass(repr=False, eq=False)
class Ensemble(Estimator):
    hidden_layer_sizes: int | Sequence[int] = tuple(_DEFAULTS.hidden)
    _: KW_ONLY
    l1: float | Literal["auto"] = "auto"
    batch_size: int | Literal["auto"] = "auto"
    learning_rate_init: float = as_written(float(_DEFAULTS.training.values()["learning_rate"]))
    max_iter: int | Literal["auto"] = "auto"

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on `X`, of shape (samples, features), and `y`. Only the weights' ratios matter."""
        train([self._job(X, y, borrow, sample_weight)])
        return self

    def _settings(self) -> _core.TrainOptions:
        options = _core.ensemble_options()
        options.hidden = widths(self.hidden_layer_sizes)
        set_settings(options.training, self, ("l1", "batch_size", "max_iter"))
        return options

    def _job(
        self, X: ArrayLike, y: ArrayLike, hold: Hold, sample_weight: ArrayLike | None = None
    ) -> Job:
        draft = copy.copy(self)  # Bad input or Ctrl-C leaves an earlier fit whole.
        draft._forget()
        samples = draft._read(X, y, sample_weight, reset=True).samples(hold)
        task = _core.Task(
            draft._options(self._new_seed()), self._loss(), samples, None, None, False
        )

        def finish(result: _core.TrainResult | None) -> None:
            self._forget()
            if result is None:
                return
            draft._adopt(result.model)
            draft.n_iter_ = len(result.fit.history())
            draft.validation_loss_ = result.fit.validation_loss
            draft.validation_score_ = result.validation_score
            draft._note_columns(result.columns)
            self.__dict__.update(draft._fitted())

        return Job(task, self._backend(), finish)

    def _adopt(self, model: _core.Model) -> None:
        super()._adopt(model)
        self.n_members_ = model.members


@dataclass(repr=False, eq=False, kw_only=True)
class MLPEnsembleClassifier(Classifier, Ensemble):
    """The mean probabilities of networks that each hold another fifth of the rows out.

    It needs no tuning, and takes data frames with text and missing values. `validation_score_` is
    the accuracy on all rows, each by the networks that held it out.
    """


@dataclass(repr=False, eq=False, kw_only=True)
class MLPEnsembleRegressor(Regressor, Ensemble):
    """The mean predictions of networks that each hold another fifth of the rows out.

    It needs no tuning, and takes data frames with text and missing values. `validation_score_` is
    R² on all rows, each by the networks that held it out.
    """
