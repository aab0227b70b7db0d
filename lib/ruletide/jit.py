"""How kernels are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    try:
        return numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
    except RuntimeError:  # numba found no writable folder for its cache, as on some locked-down executors
        return numba.njit(nogil=True, error_model="numpy", **options)(function)


# For hot kernels that allocate nothing: without numba's runtime, passing an array counts no references.
inner_kernel = partial(kernel, _nrt=False)

# For a function that kernels call. It is compiled into them, with no wrapper or cache of its own; Python runs it as is.
subroutine: Callable[[Callable[..., Any]], Any] = register_jitable(
    _nrt=False, error_model="numpy", no_cfunc_wrapper=True
)

# numba would compile a subroutine once more for a literal such as 0.
int64: Any = numba.int64


@intrinsic
def count_ones(_typing: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@intrinsic
def prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Start loading array[index] into the processor's cache. An index past the end does no harm."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        start = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.gep(start, [context.cast(builder, arguments[1], index, numba.intp)])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        for_reading, keep_close, as_data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), for_reading, keep_close, as_data])
        return context.get_dummy_value()

    return numba.void(array, index), generate
