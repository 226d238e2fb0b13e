"""Writing a file so that a failure leaves the old one as it was."""

import os
import shutil
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Write beside `path`, then move into place in one step."""
    target = Path(path).expanduser().resolve()
    draft = target.with_name(f".stepgrad-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise type(error)(f"cannot write {os.fspath(path)}: {error.strerror}.") from None
    finally:
        if draft.exists():
            draft.unlink()
