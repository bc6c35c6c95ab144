"""SFace, the network on offer to those who have none: OpenCV's file, under the Apache 2.0 licence."""

import shutil
from pathlib import Path
from typing import Any

from outlierviz.core.app_folders import user_folder
from outlierviz.core.errors import UserError
from outlierviz.core.files import draft_in, remove_abandoned_drafts
from outlierviz.core.threads import current, raise_if_cancelled

NAME = "sface"
REPOSITORY = "opencv/face_recognition_sface"
FILE = "face_recognition_sface_2021dec.onnx"
BYTES = 38_696_353
SHA256 = "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79"


def place() -> Path:
    """Where the file is kept, whether it was fetched or brought by hand."""
    return user_folder("data") / "models" / FILE


def _is_whole(path: Path) -> bool:
    import hashlib  # Late, so that `--help` stays quick.

    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == SHA256


def _failed(why: str) -> UserError:
    return UserError(
        f"SFace could not be fetched: {why}. To bring it by hand, download "
        f"https://huggingface.co/{REPOSITORY}/resolve/main/{FILE} on any computer, and give that file as "
        f"the network, or put it in {place().parent}.",
        setting="model",
    )


def _download(folder: Path) -> Path:
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        raise _failed("it needs the networks extra, pip install 'outlierviz[networks]'") from None
    from tqdm import tqdm

    report = current().report  # The hub may count the bytes on a thread of its own.

    class Progress(tqdm):  # type: ignore[type-arg]
        """Passes the hub's progress on, and draws nothing."""

        def __init__(self, **options: Any) -> None:
            super().__init__(initial=options.get("initial", 0), disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            report("Fetching SFace (kB)", min(int(self.n), BYTES) // 1000, BYTES // 1000)
            raise_if_cancelled()

    try:
        # The file is public, so the user's token is not sent.
        return Path(hf_hub_download(REPOSITORY, FILE, cache_dir=folder, token=False, tqdm_class=Progress))
    except Exception as error:  # The hub lets the errors of whichever HTTP client it uses pass.
        answer = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        if answer is not None:
            raise _failed(f"the hub answered {answer.status_code}") from error
        raise _failed(getattr(error, "strerror", None) or "the hub cannot be reached") from error


def fetch() -> Path:
    """The file, which is downloaded unless it is here already. Only the user's own request may lead here."""
    path, draft = place(), draft_in(place().parent)
    try:
        if not _is_whole(path):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            remove_abandoned_drafts(path.parent)
            if not _is_whole(found := _download(draft).resolve()):
                raise _failed("the file that came has the wrong checksum")
            found.replace(path)
    except OSError as error:
        raise _failed(f"{path.parent} cannot be written ({error.strerror})") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return path
