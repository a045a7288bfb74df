"""Compile the entry points to one object file that needs only the C library."""

import importlib
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np

from planning.kernels.layout import ENTRIES

# With no reference counts and no division errors, the code never calls back into Python.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"contract"},
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


def kernel(function: Callable[..., Any]) -> Any:
    """Mark a function as compiled. Only other compiled functions can call it."""
    return numba.njit(**_OPTIONS)(function)


def object_code(machine: llvm.TargetMachine) -> bytes:
    """Machine code in which each entry takes an address and a length for every argument."""
    whole = llvm.parse_assembly("")
    for name, (module, arguments) in ENTRIES.items():
        entry = getattr(importlib.import_module(f"planning.kernels.{module}"), name)
        adapter = _adapter(entry, arguments)
        part = llvm.parse_assembly(adapter.inspect_llvm())
        part.get_function(adapter.native_name).name = name
        for symbol in (*part.functions, *part.global_variables):
            if not symbol.is_declaration and symbol.name != name:
                symbol.linkage = "internal"
        whole.link_in(part)
    # Seeing the whole program, LLVM finds that no error is ever raised and drops the handlers.
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
    passes.getModulePassManager().run(whole, passes)
    foreign = [f.name for f in whole.functions if f.name.startswith(("numba_", "Py", "NRT"))]
    if foreign:
        raise RuntimeError(f"a kernel can raise or allocate, so it needs {', '.join(foreign)}")
    return machine.emit_object(whole)


def _adapter(entry: Any, arguments: tuple[np.dtype | list[np.dtype], ...]) -> Any:
    """A C function that views its addresses as records and arrays, and calls `entry`."""
    names: dict[str, Any] = {"entry": entry, "carray": numba.carray}
    views = []
    for i, argument in enumerate(arguments):
        is_array = isinstance(argument, list)
        names[f"type{i}"] = argument[0] if isinstance(argument, list) else argument
        views.append(f"carray(at{i}, size{i}, type{i})" + ("" if is_array else "[0]"))
    # numba needs a fixed argument list, so the one line is written out for each entry.
    header = ", ".join(f"at{i}, size{i}" for i in range(len(arguments)))
    exec(f"def adapter({header}): entry({', '.join(views)})", names)
    signature = numba.void(*(numba.types.voidptr, numba.intp) * len(arguments))
    return numba.cfunc(signature)(names["adapter"])
