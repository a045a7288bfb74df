"""Compile a kernel to an object file that needs only the C library."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import count, islice
from types import FunctionType
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba.extending import intrinsic

from native.kernel import KERNELS, Layout, call_c, globals_of, number_types

# With no reference counts and no division errors, the code never calls back into Python.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"contract"},
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
_TYPES = {float: numba.float64, int: numba.intp, bool: numba.boolean, None: numba.void}


def object_code(
    machine: llvm.TargetMachine, name: str, function: Callable[..., Any], layouts: Sequence[Layout]
) -> bytes:
    """A C function of this `name`, which takes a table of the arrays' addresses and shapes."""
    adapter = _adapter(function, layouts)
    whole = llvm.parse_assembly(adapter.inspect_llvm())
    whole.get_function(adapter.native_name).name = name
    for symbol in (*whole.functions, *whole.global_variables):
        if not symbol.is_declaration and symbol.name != name:
            symbol.linkage = "internal"
    # Seeing the whole program, LLVM finds that no error is ever raised and drops the handlers.
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
    passes.getModulePassManager().run(whole, passes)
    foreign = [f.name for f in whole.functions if f.name.startswith(("numba_", "Py", "NRT"))]
    if foreign:
        raise RuntimeError(f"{name} can raise or allocate, so it needs {', '.join(foreign)}")
    return machine.emit_object(whole)


@intrinsic
def _call_c(_: Any, function: Any, first: Any, second: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        address, *arguments = values
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(builder.inttoptr(address, kind.as_pointer()), arguments)
        return context.get_dummy_value()

    return numba.void(function, first, second), emit


@intrinsic
def _pointer(_: Any, address: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(signature.return_type))

    return numba.types.voidptr(address), emit


@cache
def _jitted(function: Callable[..., Any]) -> Any:
    if function is call_c:
        return _call_c
    names = {
        name: _jitted(value) if callable(value) and value in KERNELS else value
        for name, value in globals_of(function).items()
    }
    names["__name__"] = function.__module__
    twin = FunctionType(function.__code__, names, argdefs=function.__defaults__)
    return numba.njit(**_OPTIONS)(twin)


def _adapter(function: Callable[..., Any], layouts: Sequence[Layout]) -> Any:
    """numba needs a fixed argument list, so the one line that calls a kernel is written out."""
    names: dict[str, Any] = {"entry": _jitted(function), "carray": numba.carray, "at": _pointer}
    taken: dict[str, Any] = {"table": numba.types.CPointer(numba.intp)}
    passed, cells = [], (f"table[{index}]" for index in count())
    for i, (dtype, dimensions) in enumerate(layouts):
        address, *sizes = islice(cells, 1 + dimensions)
        names[f"type{i}"] = dtype
        view = f"carray(at({address}), ({', '.join(sizes) or 1},), type{i})"
        passed.append(view if sizes else f"{view}[0]")
    numbers, result = number_types(function, len(layouts))
    for i, kind in enumerate(numbers):
        taken[f"number{i}"] = _TYPES[kind]
        passed.append(f"number{i}")
    exec(f"def adapter({', '.join(taken)}): return entry({', '.join(passed)})", names)
    return numba.cfunc(_TYPES[result](*taken.values()))(names["adapter"])
