"""Kernels: plain functions in the subset of Python that numba compiles, which allocate nothing."""

import ctypes
from collections import namedtuple
from collections.abc import Callable
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

Layout = tuple[np.dtype, int]  # an array's type and dimensions; with none, it is one record

FLAG = np.uint8  # numba has no arrays of bool inside a record

KERNELS: set[Callable[..., Any]] = set()


def kernel(function: F) -> F:
    """Mark a function for compiling. It may use other kernels, constants and classes of them."""
    KERNELS.add(function)
    return function


@kernel
def call_c(function: int, first: int, second: int) -> None:
    """Call the C function at this address, which takes two addresses and returns nothing."""
    ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(function)(first, second)


def record(**fields: Any) -> np.dtype:
    """The layout of what Python and a kernel share. A field is a type, or a type and a shape."""
    return np.dtype(list(fields.items()), align=True)


def number_types(function: Callable[..., Any], arrays: int) -> tuple[list[Any], Any]:
    """The annotations of the arguments that follow the arrays, and of the result."""
    *arguments, result = function.__annotations__.values()
    return arguments[arrays:], result


def globals_of(function: Callable[..., Any]) -> dict[str, Any]:
    """Those that it names. A class of constants becomes a named tuple, which numba can read."""
    names, found = function.__code__.co_names, {}
    for name in filter(function.__globals__.__contains__, names):
        value = function.__globals__[name]
        if isinstance(value, type):
            constants = {key: getattr(value, key) for key in names if hasattr(value, key)}
            value = namedtuple(name, constants)(**constants)
        found[name] = value
    return found


@cache
def fingerprint(function: Callable[..., Any]) -> str:
    """It changes with the function's code, or with any kernel or constant that it uses."""
    used = globals_of(function).items()
    return _described([function.__code__, function.__defaults__, *used])


def _described(value: Any) -> str:
    match value:
        case FunctionType():
            return fingerprint(value)
        case CodeType():
            return _described([value.co_code, value.co_names, value.co_consts])
        case ModuleType():
            return value.__name__
        case np.ndarray():
            return repr(value.tolist())
        case list() | tuple():
            return f"({' '.join(map(_described, value))})"
    return repr(value)
