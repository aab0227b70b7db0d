"""How kernels are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    try:
        return numba.njit(cache=True, error_model="numpy", **options)(function)
    except RuntimeError:  # numba found no writable folder for its cache, as on some locked-down executors
        return numba.njit(error_model="numpy", **options)(function)


# For hot kernels that allocate nothing: without numba's runtime, passing an array counts no references.
inner_kernel = partial(kernel, _nrt=False)
