"""Compiled code on disk, under a name that changes whenever the code would.

Numba alone notices a change to a kernel's own file, and to nothing that the kernel calls.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, serialize
from numba.core.runtime import rtsys

_LIBRARIES = {"numpy", "numba", "llvmlite", *sys.stdlib_module_names}


class KernelCache(caching.NullCache):
    """A full disk or a damaged file costs a compilation, and nothing else."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._files: Any = caching.NullCache()

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba calls this before it compiles, which is when the kernel's globals are final."""
        function, cpu = self._function, context.codegen().magic_tuple()
        versions = numba.__version__, llvmlite.__version__, np.__version__
        settings = numba.config.BOUNDSCHECK, int(numba.config.OPT)  # type: ignore[attr-defined]
        digest = hashlib.sha256(repr((signature, cpu, versions, settings)).encode())
        for part in _ingredients(function, (), set()):
            digest.update(part)
        # The name goes into the file's name and into the machine code's symbols.
        function.__qualname__ = f"{function.__name__}_{digest.hexdigest()[:16]}"
        try:
            self._files = _CheckedFiles(function)
            return self._files.load_overload(signature, context)
        except Exception:  # no folder can be written, or a file in it is damaged
            with suppress(OSError):
                self._files.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            self._files.save_overload(signature, compiled)


class _Checksummed(caching.CompileResultCacheImpl):
    """Damaged machine code would crash the process, so it is never loaded."""

    def reduce(self, compiled: Any) -> tuple[bytes, bytes]:
        raw = serialize.dumps(super().reduce(compiled))
        return hashlib.sha256(raw).digest(), raw

    def rebuild(self, context: Any, stored: tuple[bytes, bytes]) -> Any:
        checksum, raw = stored
        if hashlib.sha256(raw).digest() != checksum:
            raise ValueError("the cached code is damaged")
        return super().rebuild(context, pickle.loads(raw))


class _CheckedFiles(caching.Cache):
    _impl_class: Any = _Checksummed

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """The file's name is the whole key. Numba's has the closure's pickle, which can vary."""
        return signature

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's version first imports all that compiling needs, `scipy.linalg` included.
        Loading needs only the runtime's symbols."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)


def _ingredients(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[bytes]:
    """The bytecode and the constants that `value` can reach, wherever they were defined.

    `names` are those that the code in hand uses: of a module, only these members can matter.
    """
    value = getattr(value, "py_func", getattr(value, "_defn", value))  # a kernel, an intrinsic
    parts: Any = ()
    if isinstance(value, ModuleType):
        yield value.__name__.encode()
        if _is_first_visit(value, value.__name__, names, seen):
            parts = [vars(value)[name] for name in names if name in vars(value)]
    elif isinstance(value, FunctionType):
        yield f"{value.__module__}.{value.__name__}".encode()
        if _is_first_visit(value, value.__module__, (), seen):
            names = _names_in(value.__code__)
            parts = [value.__code__, value.__defaults__, getattr(value, "jit_options", None)]
            parts += [cell.cell_contents for cell in value.__closure__ or ()]
            parts += [value.__globals__[name] for name in names if name in value.__globals__]
    elif isinstance(value, CodeType):
        yield value.co_code + repr((value.co_names, value.co_varnames)).encode()
        parts = value.co_consts
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
    elif isinstance(value, tuple | list):
        yield repr((len(value), getattr(value, "_fields", None))).encode()
        parts = value
    elif isinstance(value, type):  # a named tuple or an enumeration
        yield repr([getattr(value, key, None) for key in ("__name__", "_fields")]).encode()
        yield repr(getattr(value, "__members__", None)).encode()
    else:
        yield repr(value).encode()
    for part in parts:
        yield from _ingredients(part, names, seen)


def _is_first_visit(value: Any, module: str | None, names: tuple[str, ...], seen: set[Any]) -> bool:
    """A library is known by its version, and is not looked into."""
    is_new = (value, names) not in seen
    seen.add((value, names))
    return is_new and (module or "").partition(".")[0] not in _LIBRARIES


def _names_in(code: CodeType) -> tuple[str, ...]:
    inner = (part for part in code.co_consts if isinstance(part, CodeType))
    return (*code.co_names, *(name for part in inner for name in _names_in(part)))
