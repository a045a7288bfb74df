"""Check a program's arguments as strictly as a command's flags."""

import difflib
import functools
import inspect
import numbers
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import ParamSpec, TypeVar

import numpy as np

from config.errors import InputError

File = str | os.PathLike[str]
P = ParamSpec("P")
T = TypeVar("T")


def wrong(name: str, value: object, fix: str) -> InputError:
    return InputError(f"{name} is {value!r:.60}; {fix}.")


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise wrong(name, value, "use True or False")
    return bool(value)


def whole_number(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < 0:
        raise wrong(name, value, "use a whole number, 0 or more")
    return int(value)


def number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise wrong(name, value, "use a number")
    return float(value)


def one_of(name: str, value: object, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value.strip().lower() not in choices:
        raise wrong(name, value, f"use {' or '.join(choices)}")
    return value.strip().lower()


def path(name: str, value: object, fix: str = "give a file's path") -> Path:
    text = os.fspath(value) if isinstance(value, str | os.PathLike) else None
    if not isinstance(text, str) or not text or "\0" in text:
        raise wrong(name, value, fix)
    try:
        Path(text).exists()
    except OSError as error:
        raise wrong(name, value, f"{error.strerror}, so use another name") from None
    return Path(text)


def optional_path(name: str, value: object) -> Path | None:
    return None if value is None else path(name, value)


def files_among(**values: object) -> dict[str, Path]:
    """Those of these arguments that name a file, and are not built in code."""
    named = {name: value for name, value in values.items() if isinstance(value, str | os.PathLike)}
    return {name: path(name, value) for name, value in named.items()}


def texts(name: str, value: object) -> tuple[str, ...]:
    if value is None:
        return ()
    items = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    if not all(isinstance(item, str) for item in items):
        raise wrong(name, value, "give a string, or a list of strings")
    return tuple(map(str, items))


def like(model: Callable[P, object]) -> Callable[[Callable[..., T]], Callable[P, T]]:
    """Give a function the parameters of another."""

    def signed(function: Callable[..., T]) -> Callable[P, T]:
        parameters = list(inspect.signature(model).parameters.values())
        own = inspect.signature(function)
        vars(function)["__signature__"] = own.replace(parameters=parameters)
        return function

    return signed


def checking_keywords(function: Callable[P, T]) -> Callable[P, T]:
    """Raise InputError, and not TypeError, for an argument that is unknown or missing."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            signature.bind(*arguments, **keywords)
        except TypeError as error:
            known = list(signature.parameters)
            unknown = next((key for key in keywords if key not in known), "")
            near = difflib.get_close_matches(unknown, known, n=1)
            fix = f"did you mean {near[0]}?" if near else f"it takes {', '.join(known)}."
            raise InputError(f"{function.__name__}(): {error}; {fix}") from None
        return function(*arguments, **keywords)

    return checked
