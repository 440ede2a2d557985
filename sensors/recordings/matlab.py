"""MATLAB files, up to version 7, through SciPy. Each vector or column of a matrix is a signal."""

import faulthandler
import math
import os
import pickle
import resource
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.io import loadmat, whosmat

from sensors.errors import SensorsError
from sensors.recordings.channels import Signal, plain
from sensors.recordings.recording import CHUNK_SAMPLES
from sensors.recordings.table import Rows

# A variable is one compressed run, so unlike the other formats it is loaded whole.
MAX_VALUES = 50_000_000
MAX_COLUMNS = 256
_RATE_NAMES = ("fs", "sr", "srate", "rate", "freq", "samplerate", "samplingrate", "samplingfreq")
_NUMERIC = ("double", "single", "int", "uint")


class MatlabTable:
    def __init__(self, path: Path) -> None:
        self.notes: list[str] = []
        arrays = _load_apart(path)
        self.rate = next(
            (
                float(array.item())
                for name, array in arrays.items()
                if array.size == 1 and plain(name) in _RATE_NAMES and array.item() > 0
            ),
            None,
        )
        matrices = {name: a if len(a) >= a.shape[1] else a.T for name, a in arrays.items()}
        length = max((len(matrix) for matrix in matrices.values()), default=0)
        if length < 2:
            raise SensorsError(
                "it holds no vector or matrix of numbers. Save the signals as plain variables, "
                "not inside a struct or cell"
            )
        self.signals, self._columns = [], []
        for name, matrix in matrices.items():
            if len(matrix) == length and matrix.shape[1] <= MAX_COLUMNS:
                for number, column in enumerate(matrix.T, 1):
                    heading = name if matrix.shape[1] == 1 else f"{name}{number}"
                    self.signals.append(Signal.from_heading(heading))
                    self._columns.append(column)
        if not self._columns:
            raise SensorsError(f"its matrix has over {MAX_COLUMNS} signals")
        self.head = self._rows(range(len(self._columns)), 0, 8192)

    def read(self, indices: Sequence[int]) -> Iterator[Rows]:
        for first in range(0, len(self._columns[0]), CHUNK_SAMPLES):
            yield self._rows(indices, first, CHUNK_SAMPLES)

    def _rows(self, indices: Sequence[int], first: int, count: int) -> Rows:
        return np.stack([self._columns[i][first : first + count] for i in indices], 1, dtype=float)


def _load_apart(path: Path) -> dict[str, np.ndarray]:
    """In a child process, because one wrong byte in a type tag makes SciPy's reader segfault.

    A bare fork, since it costs milliseconds and Dask's workers may not use multiprocessing.
    """
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.close(reading)
            faulthandler.disable()
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            with os.fdopen(writing, "wb") as pipe:
                try:
                    pickle.dump(_load(path), pipe, protocol=5)
                except SensorsError as error:
                    pickle.dump(error, pipe)
        finally:
            os._exit(0)
    os.close(writing)
    try:
        with os.fdopen(reading, "rb") as pipe:
            result = pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError) as error:
        raise SensorsError("it is a damaged MATLAB file. Copy it again") from error
    finally:
        os.waitpid(child, 0)
    if isinstance(result, SensorsError):
        raise result
    return result


def _load(path: Path) -> dict[str, np.ndarray]:
    try:
        sizes = {
            name: math.prod(shape)
            for name, shape, kind in whosmat(path)
            if kind.startswith(_NUMERIC) and len(shape) == 2 and 0 not in shape
        }
        too_large = sum(sizes.values()) > MAX_VALUES
        loaded = {} if too_large else loadmat(path, variable_names=list(sizes))
        arrays = {} if too_large else {name: loaded[name] for name in sizes}
    except NotImplementedError as error:
        raise SensorsError("it is in MATLAB's format 7.3. Save it again with -v7") from error
    except Exception as error:  # the library raises many kinds
        raise SensorsError(f"it is truncated, or not a MATLAB file ({error})") from error
    if too_large:
        raise SensorsError(
            f"it holds over {MAX_VALUES:,} values, the limit for MATLAB files. "
            "Save it as EDF, WFDB or CSV"
        )
    return {name: array for name, array in arrays.items() if array.dtype.kind in "fiu"}
