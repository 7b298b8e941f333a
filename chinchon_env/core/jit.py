"""Our use of Numba: plain functions for the rules, and cached entry points around them."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# Compiled code never allocates, so it does without reference counts.
_FLAGS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_NEVER_COMPILED = {"picture.py", "position.py", "presenter.py", "scene.py", "text.py"}


def intrinsic(definition: Callable[..., Any]) -> Any:
    """A function that is written as LLVM instructions."""
    return numba.extending.intrinsic(definition)


def compiled(function: F) -> F:
    """Mark a function that kernels, and other such functions, may call."""
    _digest(_folder_of(function))  # now, while the files are what has been imported
    return cast(F, register_jitable(**_FLAGS)(function))


def inlined(function: F) -> F:
    """As `compiled`, for a function in a hot loop that the compiler would rather call."""
    return cast(F, register_jitable(forceinline=True, **_FLAGS)(function))


def kernel_for(dtype: np.dtype) -> Callable[[F], F]:
    """`kernel`, for code that several games share: each game's state gets a cache of its own."""
    return lambda function: kernel(function, str(dtype))


def kernel(function: F, variant: str = "") -> F:
    """Make an entry point for Python: compiled at first use, cached on disk, free of the GIL.

    Numba notices a change to the kernel's own file only. So the kernel is renamed after all
    the source that it can reach, and changed rules find nothing in the cache. Call a kernel
    with one set of argument types: processes that compile it at once then write the same file.
    """
    parts = [function, *(cell.cell_contents for cell in function.__closure__ or ())]
    functions = [part for part in parts if inspect.isfunction(part)]
    folders = {Path(__file__).parent, *(_folder_of(f) for f in functions)}
    identity = (
        variant,
        [f"{f.__module__}.{f.__qualname__}" for f in functions],
        [_digest(folder) for folder in sorted(folders)],
        numba.config.BOUNDSCHECK,  # type: ignore[attr-defined]
    )
    stamp = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    function.__qualname__ = f"{function.__name__}_{stamp}"
    try:
        return cast(F, numba.njit(cache=True, nogil=True, **_FLAGS)(function))
    except RuntimeError:  # no folder can be written, so each process compiles for itself
        return cast(F, numba.njit(nogil=True, **_FLAGS)(function))


def _folder_of(function: Callable[..., Any]) -> Path:
    return Path(inspect.getfile(function)).parent


@cache
def _digest(folder: Path) -> str:
    files = [path for path in sorted(folder.glob("*.py")) if path.name not in _NEVER_COMPILED]
    files.append(Path(__file__).parent.parent / "layout.py")  # it places the observation's blocks
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def _array_at(context: Any, builder: Any, kind: Any, data: Any, length: int) -> Any:
    array = context.make_array(kind)(context, builder)
    item = context.get_constant(types.intp, kind.dtype.bitwidth // 8)
    shape = [context.get_constant(types.intp, length)]
    context.populate_array(
        array, data=data, shape=shape, strides=[item], itemsize=item, meminfo=None
    )
    return array._getvalue()


def stack_array(length: int, dtype: type = np.int64) -> Callable[[], np.ndarray]:
    """A function that gives compiled code an unset array, which lasts until its caller returns."""
    kind = types.Array(numba.from_dtype(np.dtype(dtype)), 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = cgutils.alloca_once(builder, ir.ArrayType(context.get_data_type(kind.dtype), length))
        first = cgutils.gep_inbounds(builder, data, 0, 0)
        return _array_at(context, builder, kind, first, length)

    return intrinsic(lambda typing: (kind(), generate))


def linked_array(name: str, array: np.ndarray) -> Callable[[], np.ndarray]:
    """A function that gives compiled code `array`, which must outlive it.

    Numba will not cache code that uses a large global array, but it does cache a reference to
    a symbol, which each process then points at its own copy.
    """
    kind = types.Array(numba.from_dtype(array.dtype), 1, "C")
    binding.add_symbol(name, array.ctypes.data)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item = context.get_data_type(kind.dtype)
        data = builder.module.globals.get(name) or ir.GlobalVariable(builder.module, item, name)
        return _array_at(context, builder, kind, data, len(array))

    return intrinsic(lambda typing: (kind(), generate))
