"""Steer llama.cpp's choice among its CPU kernels for quantised weights.

For K-quants the quickest kernel for a batch rounds otherwise than the one for a lone token, so
repeatable mode could use only a few tokens at a time. The plain kernel takes any number alike.
"""

import contextlib
import os
import re
from collections.abc import Iterator

import llama_cpp

from otherwords.engine.llama.weights import Weights

_TILED = "GGML_CPU_TILED_MM"


def has_k_quants(weights: Weights) -> bool:
    return bool(re.search("_K|^IQ", weights.precision))


def gains_by_repacking(weights: Weights, *, repeatable: bool) -> bool:
    features = llama_cpp.llama_print_system_info()
    # Built by GCC 12, llama.cpp's kernels for Intel's AMX crash on any quantised batch.
    if weights.device != "CPU" or not weights.quantised or b"AMX" in features:
        return False
    # On Arm the plain kernel takes tokens in pairs, and experts get one at a time in any case.
    plain_batches = b"AVX2" in features and has_k_quants(weights) and weights.experts <= 1
    return not (repeatable and plain_batches)


@contextlib.contextmanager
def untiled(weights: Weights) -> Iterator[None]:
    """If the process's first decode is of these weights, and in here, no K-quant is ever tiled.

    llama.cpp reads its switch only once. If it has done so, repeatable mode makes do with smaller
    batches, which give the same logits.
    """
    with contextlib.ExitStack() as afterwards:
        if weights.quantised and _TILED not in os.environ:
            os.environ[_TILED] = "0"
            afterwards.callback(os.environ.pop, _TILED, None)
        yield
