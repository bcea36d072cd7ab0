"""The parameters of an estimator with a single network."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from . import _core
from ._base import Estimator
from ._parameters import LIBRARY_SETTINGS, flag, real, set_settings, widths

_DEFAULTS = _core.TrainOptions()


@dataclass(repr=False, eq=False)
class NetworkParameters(Estimator):
    """The names are scikit-learn's wherever its own MLPs have the same setting."""

    hidden_layer_sizes: int | Sequence[int] = tuple(_DEFAULTS.hidden)
    activation: Literal["relu"] = "relu"
    _: KW_ONLY
    solver: Literal["adam", "sgd"] = "adam"
    l1: float | Literal["auto"] = "auto"
    l2: float = LIBRARY_SETTINGS["l2"]
    alpha: float = 0.0
    batch_size: int | Literal["auto"] = "auto"
    learning_rate: Literal["constant", "cosine"] = "constant"
    learning_rate_init: float = LIBRARY_SETTINGS["learning_rate"]
    max_iter: int = LIBRARY_SETTINGS["max_epochs"]
    shuffle: bool = LIBRARY_SETTINGS["reshuffle"]
    tol: float = LIBRARY_SETTINGS["min_gain"]
    early_stopping: bool = True
    validation_fraction: float = _DEFAULTS.validation_fraction
    n_iter_no_change: float | None = LIBRARY_SETTINGS["patience"]
    beta_1: float = LIBRARY_SETTINGS["beta1"]
    beta_2: float = LIBRARY_SETTINGS["beta2"]
    epsilon: float = LIBRARY_SETTINGS["epsilon"]
    initialisation: str = _DEFAULTS.initialisation
    standardise: bool = _DEFAULTS.standardise
    warm_start: bool = False
    verbose: bool | int = False
    momentum: float = 0.0
    # Accepted and ignored: in scikit-learn, these tune only what is refused here.
    nesterovs_momentum: bool = True
    power_t: float = 0.5
    max_fun: int = 15000

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of 0.1 lacks the newer parameters, and only these have other defaults."""
        super().__setstate__({"initialisation": "he", "keep_row_numbers": True, **state})

    def _refuse_what_is_missing(self) -> None:
        if self.activation != "relu":
            raise ValueError(f"mlpfleet has no activation but 'relu', so not {self.activation!r}")
        if str(self.solver) == "lbfgs":
            raise ValueError("mlpfleet has no L-BFGS; take solver='adam' or solver='sgd'")
        if self.solver == "sgd" and self.momentum != 0:
            raise ValueError("mlpfleet's SGD has no momentum; take momentum=0 or solver='adam'")

    def _settings(self) -> _core.TrainOptions:
        self._refuse_what_is_missing()
        options = _core.TrainOptions()
        options.hidden = widths(self.hidden_layer_sizes)
        options.initialisation = str(self.initialisation)
        options.standardise = flag("standardise", self.standardise)
        options.validation_fraction = (
            real("validation_fraction", self.validation_fraction)
            if flag("early_stopping", self.early_stopping)
            else 0
        )
        set_settings(options.training, self, ("l1", "batch_size"))
        return options

    def _l2_of_alpha(self, rows: int, mean_weight: float, loss: str) -> float:
        """scikit-learn divides `alpha` by its own batch's weight, and halves the squared error."""
        batch = min(rows, 200 if self.batch_size == "auto" else int(self.batch_size))
        factor = 2 if loss == "squared_error" else 1
        return factor * real("alpha", self.alpha) / (batch * mean_weight)
