"""One batch at a time, with the caller's loss."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_scalar

from . import _core
from ._fitting import DivergenceError
from ._parameters import LIBRARY_SETTINGS, as_written, backend_named, count, set_setting


def _check_shape(name: str, array: Any, rows: int | None, columns: int) -> None:
    shape = tuple(array.shape)
    if len(shape) != 2 or shape[1] != columns or rows not in (None, shape[0]):
        wanted = f"({'rows' if rows is None else rows}, {columns})"
        raise ValueError(f"{name} must have the shape {wanted}, not {shape}")


def _given(name: str, array: Any, rows: int | None, columns: int) -> Any:
    if type(array) is np.ndarray or not hasattr(array, "__cuda_array_interface__"):
        array = np.ascontiguousarray(array, dtype=np.float32)
    _check_shape(name, array, rows, columns)
    return array


def _place(out: Any, rows: int, columns: int) -> Any:
    if out is None:
        return np.empty((rows, columns), np.float32)
    _check_shape("out", out, rows, columns)
    if isinstance(out, np.ndarray) and not (out.dtype == np.float32 and out.flags.carray):
        raise ValueError("out must be a writable array of float32, in C order")
    return out


class Trainer:
    """A dense ReLU network that learns from the gradient of any loss.

    `widths` lists the inputs, each hidden layer and the outputs. Arrays have a row per sample, and
    are computed in float32. A pickle or a copy goes on with the same bits.

    On the `cuda` backend, the arrays of `forward` and `backward` may be the device's, as CuPy's
    are. `out` then receives the result, and `stream` is the address of a CUDA stream.
    """

    def __init__(
        self,
        widths: Sequence[int],
        *,
        seed: int = 0,
        learning_rate: float = 0.001,
        initialisation: str = "pytorch",
        solver: Literal["adam", "sgd"] = "adam",
        l1: float = 0.0,
        l2: float = 0.0,
        beta_1: float = LIBRARY_SETTINGS["beta1"],
        beta_2: float = LIBRARY_SETTINGS["beta2"],
        epsilon: float = LIBRARY_SETTINGS["epsilon"],
        backend: str = "cpu",
        n_threads: int | None = None,
    ) -> None:
        self._widths = tuple(count("a width", width) for width in widths)
        self._arguments: dict[str, Any] = {
            "solver": solver,
            "l1": l1,
            "l2": l2,
            "beta_1": beta_1,
            "beta_2": beta_2,
            "epsilon": epsilon,
            "backend": backend,
            "n_threads": n_threads,
        }
        settings = _core.TrainingSettings()
        for name, parameter in [
            ("optimizer", "solver"),
            ("l1", "l1"),
            ("l2", "l2"),
            ("beta1", "beta_1"),
            ("beta2", "beta_2"),
            ("epsilon", "epsilon"),
        ]:
            set_setting(settings, name, parameter, self._arguments[parameter])
        check_scalar(seed, "seed", Integral, min_val=0, max_val=2**64 - 1)
        start = _core.Model(_core.Shape(self._widths, "squared_error", []), seed, initialisation)
        self._trainer = _core.Trainer(backend_named(backend, n_threads), start, settings)
        self.learning_rate = learning_rate
        self._rows: int | None = None

    @property
    def widths(self) -> tuple[int, ...]:
        return self._widths

    def forward(self, X: ArrayLike, *, out: Any = None, stream: int = 0) -> Any:
        """The last layer's own values, of shape (rows, outputs), before any softmax."""
        inputs = _given("X", X, None, self._widths[0])
        outputs = _place(out, len(inputs), self._widths[-1])
        self._trainer.forward(inputs, outputs, stream)
        self._rows = len(inputs)
        return outputs

    def backward(
        self,
        gradient: ArrayLike,
        *,
        parameters: bool = True,
        inputs: bool = True,
        out: Any = None,
        stream: int = 0,
    ) -> Any:
        """Take the loss's gradient at the last `forward`'s outputs, and return it at the inputs.

        The parameters' gradient is added to what waits for `apply`; nothing is divided by the
        number of rows. Each of the two saves its work if it is False, and without `inputs` the
        result is None.
        """
        if not (parameters or inputs):
            raise ValueError("backward needs parameters=True or inputs=True")
        of_outputs = _given("the gradient", gradient, self._rows, self._widths[-1])
        of_inputs = _place(out, len(of_outputs), self._widths[0]) if inputs else None
        self._trainer.backward(of_outputs, of_inputs, bool(parameters), stream)
        return of_inputs

    def apply(self) -> None:
        """One optimiser step. The waiting gradient returns to 0."""
        self._trainer.apply()

    def predict(self, X: ArrayLike) -> NDArray[np.float32]:
        """What `forward` returns, at less cost. It keeps nothing, and so disturbs no `backward`."""
        inputs = _given("X", X, None, self._widths[0])
        outputs = np.empty((len(inputs), self._widths[-1]), np.float32)
        self._trainer.predict(inputs, outputs)
        return outputs

    @property
    def learning_rate(self) -> float:
        return as_written(self._trainer.learning_rate())

    @learning_rate.setter
    def learning_rate(self, value: float) -> None:
        self._trainer.set_learning_rate(float(value))

    @property
    def parameters(self) -> NDArray[np.float32]:
        """A flat copy: layer by layer, the weights as [out][in] and then the biases."""
        return self._trainer.parameters()

    @parameters.setter
    def parameters(self, values: ArrayLike) -> None:
        array = np.ascontiguousarray(values, dtype=np.float32)
        if array.ndim != 1:
            raise ValueError(f"parameters must be a flat array, not of shape {array.shape}")
        self._trainer.set_parameters(array)

    def __getstate__(self) -> dict[str, Any]:
        state = self._trainer.state()
        if not state.is_finite():
            raise DivergenceError("the network has overflowed, so a copy of it could not go on")
        return {"widths": self._widths, "arguments": self._arguments, "state": state}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        Trainer.__init__(self, saved["widths"], **saved["arguments"])
        self._trainer.set_state(saved["state"])

    def __repr__(self) -> str:
        return f"Trainer({list(self._widths)}, learning_rate={self.learning_rate})"
