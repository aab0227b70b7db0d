"""How kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys
from numba.extending import intrinsic, register_jitable

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _CachedCode(CompileResultCacheImpl):
    def reduce(self, cres: Any) -> tuple[Any, ...]:
        """Without its callees' environments. They hold only Python objects, and would import half of numba."""
        *rest, _environments = super().reduce(cres)
        return *rest, ()


class _Cache(FunctionCache):
    """numba's own readies the whole compiler before it loads a kernel, and imports scipy.linalg to do so."""

    _impl_class = _CachedCode

    def __init__(self, function: Callable[..., Any], allocates: bool) -> None:
        super().__init__(function)
        self._allocates = allocates

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if self._allocates:
            rtsys.initialize(target_context)  # which compiles numba's runtime, in every process
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def kernel(function: Callable[..., Any], allocates: bool = True) -> Any:
    options: dict[str, Any] = {**_OPTIONS, "_nrt": allocates}
    compiled: Any = numba.njit(nogil=True, **options)(function)
    # numba would read every installed package's files for extensions, which no kernel uses.
    compiled._compilation_chain_init_hook = lambda: None
    with suppress(RuntimeError):  # numba found no writable folder for its cache, as on some locked-down executors
        compiled._cache = _Cache(function, allocates)
    return compiled


# For kernels that allocate nothing. They compile and load sooner, and their arrays count no references.
inner_kernel = partial(kernel, allocates=False)


class _OnlyLinked(JITCodeLibrary):
    """A subroutine's code. numba would optimise it and make machine code of it, and again in each of its callers."""

    codegen = SimpleNamespace(set_env=lambda _name, _environment: None)

    def add_llvm_module(self, module: Any) -> None:
        self._final_module.link_in(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _SubroutineCompiler(Compiler):
    def __init__(self, typing: Any, target: Any, _library: None, *rest: Any) -> None:
        super().__init__(typing, target, _OnlyLinked(target.codegen(), "subroutine"), *rest)


_subroutine = partial(register_jitable, _nrt=False, pipeline_class=_SubroutineCompiler, **_OPTIONS)
# For a function that kernels call. It is compiled into them, with no wrapper or cache of its own; Python runs it as is.
subroutine: Callable[[Callable[..., Any]], Any] = _subroutine()
# The same for one in a tight loop, where handing it arrays would cost as much as its work.
inlined: Callable[[Callable[..., Any]], Any] = _subroutine(forceinline=True)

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
