"""Fast fleets of small ReLU networks, behind scikit-learn's interface."""

from ._core import usable_backends
from ._core import version as _version
from ._ensembles import MLPEnsembleClassifier, MLPEnsembleRegressor
from ._estimators import MLPClassifier, MLPRegressor, load
from ._fitting import DivergenceError
from ._fleet import fit_many
from ._scenarios import Rate, Risks, Scenario, fit_rate
from ._study import study
from ._trainer import Trainer

__version__ = _version()

__all__ = [
    "DivergenceError",
    "MLPClassifier",
    "MLPEnsembleClassifier",
    "MLPEnsembleRegressor",
    "MLPRegressor",
    "Rate",
    "Risks",
    "Scenario",
    "Trainer",
    "fit_many",
    "fit_rate",
    "load",
    "study",
    "usable_backends",
]
