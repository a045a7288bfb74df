"""Write a file so that a crash or a power cut leaves either the old one or the new one."""

import os
import tempfile
from pathlib import Path

from config.errors import InputError


def save_text(path: Path, text: str) -> None:
    target = Path(os.path.realpath(path))  # a symbolic link stays a link
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".saving-") as folder:
            draft = Path(folder, target.name)
            with draft.open("w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; choose a place you can write to.") from None
