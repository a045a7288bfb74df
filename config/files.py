"""Read TOML settings into typed models, with errors that name the file, the key and the fix."""

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import pydantic
from pydantic import AfterValidator, BaseModel, Field, StrictFloat, StrictStr
from pydantic_core import ErrorDetails

from config.errors import InputError

MAX_FILE_BYTES = 1_000_000
MAX_DEPTH = 8  # of a dotted key, and of brackets: tomllib's time and memory grow with its square
MAX_NAME_LENGTH = 60
LARGEST_INTEGER = 2**63  # TOML's own limit, which tomllib does not enforce

# A string that is never closed matches too, so that no text is scanned twice.
_STRING_OR_COMMENT = re.compile(
    r"""
      "{3} (?: \\.? | [^\\] )*? (?: "{3,5} | \Z )
    | '{3} .*? (?: '{3,5} | \Z )
    | " (?: \\[^\n] | [^"\\\n] )*+ "?
    | ' [^'\n]* '?
    | \# [^\n]*
    """,
    re.VERBOSE | re.DOTALL,
)

Table = dict[str, Any]
Number = StrictFloat  # also takes integers, but not text or booleans
NonNegative = Annotated[StrictFloat, Field(ge=0)]
Offset = Annotated[Number, Field(ge=-2000, le=2000)]  # mm, from a body's origin


def _printable(name: str) -> str:
    if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise ValueError(f"write a name of 1 to {MAX_NAME_LENGTH} printable characters")
    return name


def plain_name(name: str) -> str:
    """In lower case, and without the full-width letters that a Chinese keyboard may type."""
    return unicodedata.normalize("NFKC", name).strip().lower()


Label = Annotated[StrictStr, AfterValidator(_printable)]  # a name that the user makes up
Name = Annotated[Label, AfterValidator(plain_name)]


def rising(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] >= pair[1]:
        raise ValueError("write the smaller number first")
    return pair


class SettingError(ValueError):
    """Raised by a validator to blame one key of its table."""

    def __init__(self, key: str, complaint: str) -> None:
        super().__init__(complaint)
        self.key = key


class Settings(BaseModel):
    """A table of a settings file: immutable, finite, and with no unknown keys."""

    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        if isinstance(table, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in table:
                if key not in known:
                    near = difflib.get_close_matches(key, known, n=1)
                    fix = f"did you mean {near[0]}?" if near else f"use {', '.join(known)}."
                    raise SettingError(key, f"is not a setting; {fix}")
        return table

    def replaced(self, **changes: Any) -> Self:
        """A copy with these settings changed. They are not checked."""
        return self.model_copy(update=changes)


S = TypeVar("S", bound=Settings)


def rule(check: Callable[[S], None]) -> Any:
    """Make a method a check of its whole table. It raises SettingError."""

    def checked(table: S) -> S:
        check(table)
        return table

    return pydantic.model_validator(mode="after")(checked)


def read_bytes(path: Path, most: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path.") from None


def read_text(path: Path) -> str:
    """The text of a settings file of at most 1 MB."""
    content = read_bytes(path, MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path}: the file is over the limit of 1 MB; shorten it.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: the file is not UTF-8 text; save it as UTF-8.") from None


def read_table(path: Path) -> Table:
    """A TOML file's tables, with keys in lower case."""
    text = read_text(path)
    _refuse_deep_nesting(text, path)
    try:
        tables = tomllib.loads(text)
    except ValueError as error:
        raise InputError(
            f"{path}: not valid TOML: {error}. {_quote_fault(text, error)}Write each setting as "
            "key = value, with text in straight quotes and numbers bare, with a decimal point and "
            "no unit."
        ) from None
    return cleaned(tables, path)


def validate(model: type[S], table: Mapping[str, Any], source: object, under: str = "") -> S:
    """Build `model` from `table`, blaming `source` for the first thing that is wrong."""
    try:
        return model.model_validate(table)
    except pydantic.ValidationError as error:
        raise InputError(f"{source}: {_explain(error.errors()[0], under)}") from None


def read_versioned(path: Path) -> Table:
    """A robot or scenario file, less its `format_version`, which is 1 if left out."""
    return unversioned(read_table(path), path)


def unversioned(table: Table, path: object) -> Table:
    if (version := table.pop("format_version", 1)) != 1:
        raise InputError(
            f"{path}: format_version is {version!r:.20}, and this pcrobot reads 1; upgrade it."
        )
    return table


def load(model: type[S], path: Path) -> S:
    return validate(model, read_versioned(path), path)


def overlay(base: Table, changes: Table) -> Table:
    """`base` with `changes` laid over it, table by table."""
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = overlay(base[key], value) if both_tables else value
    return merged


def _quote_fault(text: str, error: Exception) -> str:
    """Show the line at fault, and name a character in it that only looks like the right one."""
    place = re.search(r"at line (\d+), column (\d+)", str(error))
    if not place:
        return ""
    line = text.split("\n")[int(place[1]) - 1].removesuffix("\r")
    culprit = line[int(place[2]) - 1 :][:1]
    name = "" if culprit.isascii() else unicodedata.name(culprit, "hidden character").lower()
    return f"That line is {line[:60]!r}{f', with a {name}' if name else ''}. "


def _refuse_deep_nesting(text: str, path: Path) -> None:
    bare = _STRING_OR_COMMENT.sub(lambda match: "\n" * match[0].count("\n"), text)
    brackets = dots = 0
    for mark in re.finditer(r"[][{}.,=\n]", bare):
        dots = dots + 1 if mark[0] == "." else 0
        brackets += (mark[0] in "[{") - (mark[0] in "]}")
        if brackets > MAX_DEPTH or dots >= MAX_DEPTH:
            line = bare.count("\n", 0, mark.start()) + 1
            raise InputError(
                f"{path}: line {line} is nested over the limit of {MAX_DEPTH} levels, in a dotted "
                "key or in brackets; no setting lies so deep, so check that this is the right file."
            )


def cleaned(value: Any, path: object, place: str = "") -> Any:
    """With every key in lower case, and no integer too large for arithmetic or for a message."""
    if isinstance(value, int) and abs(value) > LARGEST_INTEGER:
        raise InputError(f"{path}: {place} is a number of over 18 digits; write a smaller one.")
    if isinstance(value, list):
        return [cleaned(item, path, place) for item in value]
    if not isinstance(value, dict):
        return value
    table = {}
    for key, item in value.items():
        inner = f"{place}.{key:.60}".lstrip(".")
        if key.lower() in table:
            raise InputError(f"{path}: {inner} is given twice, in different letter case; keep one.")
        table[key.lower()] = cleaned(item, path, inner)
    return table


_FIXES = {
    "float_type": "write a number, without quotes or a unit",
    "int_type": "write a whole number, without quotes",
    "finite_number": "write a finite number",
    "string_type": "write text in quotes",
    "string_too_long": "shorten it to {max_length} characters",
    "string_too_short": "it cannot be empty",
    "bool_type": "write true or false",
    "tuple_type": "write a list in [brackets], or head each table with [[double brackets]]",
    "model_type": "write a table, headed with [single brackets]",
    "dict_type": "write a table, headed with [single brackets]",
    "greater_than": "it must be more than {gt:g}",
    "greater_than_equal": "it must be at least {ge:g}",
    "less_than": "it must be less than {lt:g}",
    "less_than_equal": "it must be at most {le:.10g}",
    "literal_error": "use {expected}",
}


def _explain(error: ErrorDetails, under: str) -> str:
    context = error.get("ctx", {})
    cause = context.get("error")
    place = (*error["loc"], cause.key) if isinstance(cause, SettingError) else error["loc"]
    steps = (f"[{p + 1}]" if isinstance(p, int) else f".{p:.60}" for p in place if p != "[key]")
    key = (under + "".join(steps)).lstrip(".")
    if isinstance(cause, SettingError):
        return f"{key} {cause}"
    if error["type"] == "missing":
        return f"{key} is missing; add it."
    if error["type"] == "too_long":
        return f"{key} has too many entries; the limit is {context['max_length']}."
    if error["type"] == "too_short":
        return f"{key} has too few entries; give at least {context['min_length']}."
    fix = _FIXES[error["type"]].format(**context) if error["type"] in _FIXES else cause
    found = "a table" if isinstance(error["input"], dict) else f"{error['input']!r:.60}"
    return f"{key} is {found}; {str(fix or error['msg']).rstrip('.')}."
