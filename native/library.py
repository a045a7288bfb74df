"""Call kernels, compiling each first if no stored copy matches its source.

Loading stored machine code takes llvmlite alone, which spares every later run the time and
memory of importing numba.
"""

import ctypes
import hashlib
import os
import struct
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numpy as np
import platformdirs

from native.kernel import Layout, fingerprint, number_types

_HERE = Path(__file__).parent
_SEAL_BYTES = hashlib.sha256().digest_size
_TYPES: Any = {float: ctypes.c_double, int: ctypes.c_ssize_t, bool: ctypes.c_bool, None: None}


def bind(function: Callable[..., Any], *arrays: np.ndarray) -> Callable[..., Any]:
    """A kernel as machine code, fixed to these arrays. Its other arguments are plain numbers."""
    flat = []
    for array in arrays:
        if not array.flags.c_contiguous:
            raise TypeError(f"{function.__name__} was given an array that is not contiguous")
        flat += [array.ctypes.data, *array.shape]
    layouts = tuple([(array.dtype, array.ndim) for array in arrays])
    bound = partial(_entry(function, layouts), struct.pack(f"{len(flat)}n", *flat))
    vars(bound)["arrays"] = arrays  # which keeps them alive
    return bound


def is_stored(function: Callable[..., Any], layouts: tuple[Layout, ...]) -> bool:
    return _stored(_name(function, layouts)) is not None


@cache
def _entry(function: Callable[..., Any], layouts: tuple[Layout, ...]) -> Callable[..., Any]:
    machine, engine = _engine()
    name = _name(function, layouts)
    code = _stored(name)
    if code is None:
        from native.build import object_code

        code = object_code(machine, name, function, layouts)
        _store(name, code)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    numbers, result = number_types(function, len(layouts))
    # It keeps the interpreter's lock: another thread that took it could make the loop late.
    kind = ctypes.PYFUNCTYPE(_TYPES[result], ctypes.c_char_p, *map(_TYPES.get, numbers))
    return kind(engine.get_function_address(name))


@cache
def _engine() -> tuple[llvm.TargetMachine, llvm.ExecutionEngine]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    return machine, llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)


def _name(function: Callable[..., Any], layouts: tuple[Layout, ...]) -> str:
    builder = (_HERE / "build.py").read_bytes(), llvmlite.__version__, llvm.get_process_triple()
    signature = [(d.descr, n) for d, n in layouts], number_types(function, len(layouts))
    key = hashlib.sha256(repr((builder, signature, fingerprint(function))).encode())
    return f"{function.__name__}-{key.hexdigest()[:16]}"


def _places(name: str) -> list[Path]:
    """Beside the source, or in the user's cache where the installation is read-only."""
    folders = _HERE / "__pycache__", platformdirs.user_cache_path("pcrobot")
    return [folder / f"{name}.bin" for folder in folders]


def _stored(name: str) -> bytes | None:
    for path in _places(name):
        with suppress(OSError):
            content = path.read_bytes()
            seal, code = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
            if hashlib.sha256(code).digest() == seal:  # a power cut can leave half a file
                return code
    return None


def _store(name: str, code: bytes) -> None:
    for path in _places(name):
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(f".{os.getpid()}")
            draft.write_bytes(hashlib.sha256(code).digest() + code)
            draft.replace(path)
            return
