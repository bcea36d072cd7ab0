"""An estimator with a single network, which can go on training."""

import copy
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._arrays import Data, Hold, blocks, borrow
from ._fitting import DivergenceError, Job, print_epoch, train
from ._history import SCALING_ROWS, History, Moments
from ._layers import Arrays, layers_of, with_layers
from ._network_parameters import NetworkParameters
from ._parameters import real, set_setting

if TYPE_CHECKING:
    import onnx


def has_stochastic_solver(estimator: NetworkParameters) -> bool:
    if str(estimator.solver) == "lbfgs":
        raise AttributeError("mlpfleet has no L-BFGS, which could not learn in pieces anyway")
    return True


def _require_plain(data: Data) -> None:
    values = data.rows if isinstance(data.rows, np.ndarray) else data.rows.data
    if (
        any(column.is_text_or_categories for column in data.columns)
        or np.isnan(values).any()
        or np.isnan(data.targets).any()
    ):
        raise ValueError(
            "partial_fit cannot learn categories, or what stands for NaN, from one piece; "
            "call fit first, or give it complete numbers"
        )


class Network(NetworkParameters):
    _history: History

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
        sample_weight_val: ArrayLike | None = None,
    ) -> Self:
        """Train on `X`, of shape (samples, features), and `y`.

        Only the weights' ratios matter. Given `X_val` and `y_val`, these choose the epoch, and no
        row of `X` is held out.
        """
        train([self._job(X, y, borrow, sample_weight, X_val, y_val, sample_weight_val)])
        return self

    def to_onnx(
        self, path: str | os.PathLike[str] | None = None, *, dtype: DTypeLike = np.float32
    ) -> "onnx.ModelProto":
        """The model with its scaling, for inputs `X` of this dtype. A path saves it too."""
        from ._onnx import export

        check_is_fitted(self)
        if not self._model.takes_plain_numbers:
            raise ValueError("to_onnx takes only a model that was trained on complete numbers")
        return export(self._named_model(), getattr(self, "classes_", None), np.dtype(dtype), path)

    @property
    def coefs_(self) -> Arrays:
        """Copies of the weights, each of shape (in, out). Assign a list to change them."""
        check_is_fitted(self)
        return layers_of(self._model)[0]

    @coefs_.setter
    def coefs_(self, weights: Sequence[ArrayLike]) -> None:
        arrays = self._as_layers(weights)
        if self.__sklearn_is_fitted__():
            self._model = with_layers(self._model, arrays, self.intercepts_)
            return
        if not arrays or any(array.ndim != 2 for array in arrays):
            raise ValueError("coefs_ must be a list of matrices, each of shape (in, out)")
        widths = [len(arrays[0]), *(array.shape[1] for array in arrays)]
        biases = [np.zeros(width, np.float32) for width in widths[1:]]
        self._adopt(with_layers(self._new_model(widths, self._options(0)), arrays, biases))

    @property
    def intercepts_(self) -> Arrays:
        """Copies of the biases. Assign a list to change them."""
        check_is_fitted(self)
        return layers_of(self._model)[1]

    @intercepts_.setter
    def intercepts_(self, biases: Sequence[ArrayLike]) -> None:
        check_is_fitted(self, msg="set coefs_ before intercepts_, as they give the layers' sizes")
        self._model = with_layers(self._model, self.coefs_, self._as_layers(biases))

    @property
    def n_layers_(self) -> int:
        """The inputs and the outputs count too."""
        check_is_fitted(self)
        return len(self._model.shape.widths)

    @property
    def out_activation_(self) -> str:
        check_is_fitted(self)
        return "softmax" if self._model.shape.is_classifier else "identity"

    def _check_warm_start(self, y: ArrayLike) -> None:
        """Raises unless the fitted model can go on with these targets."""

    def _as_layers(self, arrays: Sequence[ArrayLike]) -> Arrays:
        return [np.asarray(array, dtype=np.float32) for array in arrays]

    # Training.

    def _job(
        self,
        X: ArrayLike,
        y: ArrayLike,
        hold: Hold,
        sample_weight: ArrayLike | None = None,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
        sample_weight_val: ArrayLike | None = None,
    ) -> Job:
        draft = self._draft()
        goes_on = draft.__sklearn_is_fitted__()
        if goes_on:
            draft._check_warm_start(y)
        data = draft._read(X, y, sample_weight, reset=not goes_on)
        validation = None
        if X_val is not None and y_val is not None:
            validation = draft._read(
                X_val, y_val, sample_weight_val, reset=False, weights_name="sample_weight_val"
            )
        elif any(part is not None for part in (X_val, y_val, sample_weight_val)):
            raise ValueError("a validation set needs both X_val and y_val")
        return self._job_for(draft, data, validation, hold)

    def _job_for(self, draft: Self, data: Data, validation: Data | None, hold: Hold) -> Job:
        # A warm start keeps its seed, so that the same rows stay held out.
        history = History(draft._seed(), data.rows.shape[0])
        task = draft._task(history.seed, data, validation, hold)

        def finish(result: _core.TrainResult | None) -> None:
            if not self.warm_start:
                self._forget()
            if result is not None:
                draft._accept(result, history)
                self.__dict__.update(draft._fitted())

        return Job(task, self._backend(), finish)

    def _partial_fit(
        self, draft: Self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> Self:
        is_first = not draft.__sklearn_is_fitted__()
        data = draft._read(X, y, sample_weight, reset=is_first)
        if self.learning_rate == "cosine":
            raise ValueError("partial_fit cannot know the last step, which 'cosine' needs")
        history = getattr(draft, "_history", None) or History(draft._seed())
        if is_first or history.inputs is not None:
            _require_plain(data)
        if is_first:
            history = draft._begin_pieces(data, history.seed)
        losses = []
        for block in blocks(data.rows):
            piece = data.part(block)
            if piece.weights is None or piece.weights.any():
                result, history = draft._train_on(piece, history)
                losses.append((result.fit.training_loss, len(piece.rows)))
        loss = sum(mean * rows for mean, rows in losses) / sum(rows for _, rows in losses)
        draft._record(draft._model, history, [loss], data.rows.shape[0])
        draft.loss_, draft.best_iter_, draft.validation_loss_ = loss, 1, None
        draft.best_loss_ = min(draft.loss_curve_)
        self.__dict__.update(draft._fitted())
        if self.verbose:
            print_epoch(len(self.loss_curve_), loss, loss)
        return self

    def _begin_pieces(self, data: Data, seed: int) -> History:
        options = self._options(seed)
        outputs = data.outputs * max(1, len(options.quantiles))
        self._model = self._new_model([data.rows.shape[1], *options.hidden, outputs], options)
        if not options.standardise:
            return History(seed)
        responses = None if self._model.shape.is_classifier else data.targets[:0].copy()
        return History(seed, inputs=Moments(), first_responses=responses)

    def _rescale(self, piece: Data, history: History) -> History:
        """Lets the scaling follow the rows so far."""
        self._model = copy.copy(self._model)
        if history.inputs is not None:
            inputs = history.inputs.including(piece.rows, piece.weights)
            self._model.input_scaling = inputs.scaling()
            history = history._replace(inputs=inputs)
        if history.first_responses is None:
            return history
        counted = piece.targets if piece.weights is None else piece.targets[piece.weights > 0]
        responses = np.concatenate([history.first_responses, counted])
        alone = Data(np.zeros((len(responses), 1)), piece.outputs, responses, None).samples(borrow)
        options = self._options(history.seed)
        options.hidden = []
        task = _core.Task(options, self._loss(), alone, None, None, False)
        self._model.output_scaling = task.untrained_model().output_scaling
        return history._replace(
            first_responses=responses if len(responses) < SCALING_ROWS else None
        )

    def _silence_inputs(self, which: NDArray[np.bool_]) -> None:
        weights, biases = layers_of(self._model)
        weights[0][which] = 0
        self._model = with_layers(self._model, weights, biases)

    def _train_on(self, piece: Data, history: History) -> tuple[_core.TrainResult, History]:
        history = self._rescale(piece, history)
        task = self._task(history.seed, piece, None, borrow)
        optimiser = history.optimiser or _core.TrainerState()
        result, optimiser, rows, mean_weight = self._backend().train_on_piece(
            task, optimiser, history.rows, history.mean_weight
        )
        if result.fit.stop_reason == _core.StopReason.diverged:
            raise DivergenceError(f"the network {result.fit.describe_divergence()}")
        self._model = result.model
        if history.inputs is not None:
            varies = history.inputs.varies()
            if varies.any() and not varies.all():
                self._silence_inputs(~varies)
        return result, history._replace(rows=rows, mean_weight=mean_weight, optimiser=optimiser)

    def _new_model(self, widths: list[int], options: _core.TrainOptions) -> _core.Model:
        shape = _core.Shape(widths, self._loss(), options.quantiles)
        return _core.Model(shape, options.seed, options.initialisation)

    def _seed(self) -> int:
        return self._history.seed if hasattr(self, "_history") else self._new_seed()

    def _task(self, seed: int, data: Data, validation: Data | None, hold: Hold) -> _core.Task:
        """It goes on from this estimator's model, if there is one."""
        options = self._options(seed)
        mean_weight = 1.0 if data.weights is None else float(data.weights.mean())
        l2 = real("l2", self.l2) + self._l2_of_alpha(data.rows.shape[0], mean_weight, self._loss())
        set_setting(options.training, "l2", "alpha", l2)
        held_out = None if validation is None else validation.samples(hold)
        start = getattr(self, "_model", None)
        return _core.Task(
            options, self._loss(), data.samples(hold), held_out, start, bool(self.verbose)
        )

    # The fitted state.

    def _draft(self) -> Self:
        """A copy to work on, so that bad input or Ctrl-C leaves an earlier fit whole."""
        draft = copy.copy(self)
        if not self.warm_start:
            draft._forget()
        return draft

    def _adopt(self, model: _core.Model) -> None:
        super()._adopt(model)
        inputs = model.shape.widths[0]
        self.input_mean_ = np.array(model.input_scaling.mean or [0.0] * inputs)
        self.input_scale_ = np.array(model.input_scaling.scale or [1.0] * inputs)

    def _extend(self, name: str, values: list[float]) -> list[float]:
        """A curve runs on through warm starts and `partial_fit`."""
        return (getattr(self, name, None) or []) + values

    def _record(self, model: _core.Model, history: History, losses: list[float], rows: int) -> None:
        self._adopt(model)
        self._history = history
        self.n_iter_ = len(losses)
        self.t_: int = getattr(self, "t_", 0) + rows * len(losses)
        self.loss_curve_ = self._extend("loss_curve_", losses)
        for name in "validation_loss_curve_", "validation_scores_", "best_validation_score_":
            self.__dict__.setdefault(name, None)

    def _accept(self, result: _core.TrainResult, history: History) -> None:
        training, validation = result.fit.history().T.tolist()
        self._record(result.model, history, training, result.training_rows)
        if result.columns:
            self._note_columns(result.columns)
        self.best_iter_ = result.fit.kept_epoch
        self.loss_ = result.fit.training_loss
        held_out = result.validation_rows > 0
        self.validation_loss_ = result.fit.validation_loss if held_out else None
        self.best_loss_ = None if held_out else min(self.loss_curve_)
        if not held_out:
            return
        constant = result.constant_validation_loss
        scores = [1 - loss / constant if constant > 0 else float(loss == 0) for loss in validation]
        self.validation_loss_curve_ = self._extend("validation_loss_curve_", validation)
        self.validation_scores_ = self._extend("validation_scores_", scores)
        self.best_validation_score_ = scores[self.best_iter_ - 1]
