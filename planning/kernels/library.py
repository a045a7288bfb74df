"""Call the compiled loops, building them first if no stored copy matches their source.

Loading stored machine code takes llvmlite alone, which spares every later run the time and
memory of importing numba.
"""

import ctypes
import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm
import numpy as np
import platformdirs

from planning.kernels.layout import ENTRIES

_HERE = Path(__file__).parent
_SEAL_BYTES = hashlib.sha256().digest_size


def call(name: str, *arrays: np.ndarray) -> None:
    """Run an entry point of `layout.ENTRIES` on contiguous arrays, which it may write to."""
    bound(name, *arrays)()


def bound(name: str, *arrays: np.ndarray) -> Callable[[], None]:
    """An entry point with its arguments checked and fixed."""
    flat = []
    for array, expected in zip(arrays, ENTRIES[name][1], strict=True):
        dtype = expected[0] if isinstance(expected, list) else expected
        if array.dtype != dtype or not array.flags.c_contiguous:
            raise TypeError(f"{name} was given an array of the wrong type or layout")
        flat += [array.ctypes, array.size]  # which keeps the array alive
    return partial(_entry(name), *flat)


def is_built() -> bool:
    """Whether the one-off compilation has been done."""
    return _stored() is not None


@cache
def _entry(name: str) -> Callable[..., None]:
    arguments = (ctypes.c_void_p, ctypes.c_ssize_t) * len(ENTRIES[name][1])
    return ctypes.CFUNCTYPE(None, *arguments)(_engine().get_function_address(name))


@cache
def _engine() -> llvm.ExecutionEngine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    code = _stored()
    if code is None:
        from planning.kernels.build import object_code

        code = object_code(machine)
        _store(code)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine


def _places() -> list[Path]:
    """Beside the source, or in the user's cache where the installation is read-only."""
    key = hashlib.sha256(f"{llvmlite.__version__} {llvm.get_process_triple()}".encode())
    for source in sorted(set(_HERE.glob("*.py")) - {Path(__file__)}):
        key.update(source.read_bytes())
    folders = _HERE / "__pycache__", platformdirs.user_cache_path("pcrobot")
    return [folder / f"kernels-{key.hexdigest()[:16]}.bin" for folder in folders]


def _stored() -> bytes | None:
    for path in _places():
        with suppress(OSError):
            content = path.read_bytes()
            seal, code = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
            if hashlib.sha256(code).digest() == seal:  # a power cut can leave half a file
                return code
    return None


def _store(code: bytes) -> None:
    for path in _places():
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(f".{os.getpid()}")
            draft.write_bytes(hashlib.sha256(code).digest() + code)
            draft.replace(path)
            return
