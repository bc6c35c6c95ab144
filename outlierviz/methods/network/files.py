"""Which file holds a network. Saved files name it by its checksum, and never by its place."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from outlierviz.core.errors import UserError
from outlierviz.core.files import atomic_write, draft_in, remove_abandoned_drafts, user_folder
from outlierviz.core.parameters import Kind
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
        from huggingface_hub import constants, hf_hub_download
    except ImportError:
        raise _failed("it needs the networks extra, pip install 'outlierviz[networks]'") from None
    from tqdm import tqdm

    class Progress(tqdm):  # type: ignore[type-arg]
        """Passes the hub's progress on, and draws nothing."""

        def __init__(self, **options: Any) -> None:
            super().__init__(initial=options.get("initial", 0), disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            current().report("Fetching SFace (kB)", min(int(self.n), BYTES) // 1000, BYTES // 1000)
            raise_if_cancelled()

    # Xet reports progress from its own threads, and goes on whatever they raise. Plain HTTP can be stopped.
    xet_was_disabled, constants.HF_HUB_DISABLE_XET = constants.HF_HUB_DISABLE_XET, True
    try:
        # The file is public, so the user's token is not sent. The hub's cache would need links.
        return Path(hf_hub_download(REPOSITORY, FILE, local_dir=folder, token=False, tqdm_class=Progress))
    except Exception as error:  # The hub lets the errors of whichever HTTP client it uses pass.
        answer = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        if answer is not None:
            raise _failed(f"the hub answered {answer.status_code}") from error
        raise _failed(getattr(error, "strerror", None) or "the hub cannot be reached") from error
    finally:
        constants.HF_HUB_DISABLE_XET = xet_was_disabled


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


LARGEST = 2**31
"""Bytes. No ONNX file is larger."""
NEEDS_EXTRA = (
    'A network needs the networks extra: pip install "outlierviz[networks]". '
    "On a Mac, it also needs Apple silicon and macOS 14."
)

Contents = tuple[tuple[str, bytes], ...]
"""The name and the bytes of a model's file, then of each file of weights that its graph names."""

_SAVED = re.compile(r"([^/\\]*)@sha256:([0-9a-f]{64})")


@dataclass(frozen=True)
class ModelFile:
    """A network's file. Two with the same content are equal."""

    sha256: str
    """Of the file, followed by the files of its weights if it has any."""
    name: str = field(compare=False)
    path: Path | None = field(default=None, compare=False, repr=False)
    may_fetch: bool = field(default=False, compare=False, repr=False)
    """Whether the user has asked for SFace by name, so that it may be downloaded."""
    carried: Contents = field(default=(), compare=False, repr=False)
    """The `contents`, on their way to a computer that does not have the file."""

    def __str__(self) -> str:
        return f"{self.name}@sha256:{self.sha256}"

    @classmethod
    def at(cls, path: Path) -> "ModelFile":
        """The model in this file. Its place is noted privately, so that saved files can find it again."""
        path = Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (never raises)
        name = path.name.encode(errors="replace").decode().replace("\\", "_")
        found, as_formerly_saved = cls(checksum(_read(path)), name, path), cls(_former_checksum(path), name)
        found._note_place(path)
        if not as_formerly_saved.places():
            as_formerly_saved._note_place(path)
        return found

    def _note_place(self, path: Path) -> None:
        with suppress(OSError, UserError):
            if self._noted_place() != path:
                self._note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with atomic_write(self._note) as file:
                    file.write(os.fsencode(path))

    @property
    def is_sface(self) -> bool:
        return self.sha256 == SHA256

    @property
    def _note(self) -> Path:
        return user_folder("data") / "models" / f"{self.sha256}.place"

    def _noted_place(self) -> Path | None:
        with suppress(OSError):
            return Path(os.fsdecode(self._note.read_bytes()))
        return None

    def places(self) -> list[Path]:
        """The files on this computer that are thought to hold it, the likeliest first."""
        known = self.path, self._noted_place(), place() if self.is_sface else None
        return [path for path in known if path and os.path.isfile(path)]  # noqa: PTH113 (never raises)

    def contents(self) -> Contents:
        if self.carried:
            return self.carried
        for path in self.places():
            if checksum(found := _read(path)) == self.sha256 or _former_checksum(path) == self.sha256:
                return found
        if self.may_fetch:
            return _read(fetch())
        if self.is_sface:
            raise UserError("The network SFace is not on this computer: ask for it.", setting="model")
        state = "has changed" if self.places() else "is not on this computer, or has moved"
        raise UserError(
            f"The network {self.name} (SHA-256 {self.sha256[:12]}…) {state}: choose its file.",
            setting="model",
        )

    def portable(self) -> "ModelFile":
        return replace(self, path=None, may_fetch=False, carried=self.contents())


def _bytes_of(path: Path) -> bytes:
    try:
        if path.stat().st_size > LARGEST:
            raise UserError(f"{path} is past the limit of 2 GB: choose a smaller network.", setting="model")
        content = path.read_bytes()
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}).", setting="model") from error
    if content.startswith(b"version https://git-lfs"):
        raise UserError(
            f"{path} is only a Git LFS pointer: run git lfs pull, or download the file itself.",
            setting="model",
        )
    return content


def _locations(graph: Any) -> Iterator[str]:
    """For each tensor that an ONNX graph keeps in another file, that file's name."""
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    for tensor in (*graph.initializer, *(attribute.t for attribute in attributes)):
        if tensor.data_location == tensor.EXTERNAL:
            yield from (entry.value for entry in tensor.external_data if entry.key == "location")
    for attribute in attributes:
        if attribute.HasField("g"):
            yield from _locations(attribute.g)


def _weight_files(model: bytes) -> list[str]:
    try:
        import onnx
    except ImportError:
        raise UserError(NEEDS_EXTRA) from None
    try:
        graph = onnx.load_model_from_string(model).graph
    except Exception:  # onnxruntime will say what is wrong with it, or run it if it is in its own format.
        return []
    return sorted(set(_locations(graph)))


def _read(path: Path) -> Contents:
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        raise UserError(f"There is no file {path}: give an ONNX file, or sface.", setting="model")
    model = _bytes_of(path)
    contents = [(path.name, model)]
    for name in _weight_files(model):
        # ONNX allows no file outside the model's folder, and a cluster would be sent whichever was named.
        outside = Path(name).anchor or ".." in Path(name).parts
        if outside or not os.path.isfile(path.parent / name):  # noqa: PTH113 (never raises)
            raise UserError(
                f"{path} keeps its weights in {name}, which is not in its folder: put that file there, "
                "under that name.",
                setting="model",
            )
        contents.append((name, _bytes_of(path.parent / name)))
    return tuple(contents)


def checksum(contents: Contents) -> str:
    import hashlib  # Late, so that `--help` stays quick.

    digest = hashlib.sha256()
    for _, content in contents:
        digest.update(content)
    return digest.hexdigest()


def _former_checksum(path: Path) -> str:
    """What the files that version 0.2 saved hold: it covers NAME.data, whichever files the graph names."""
    weights = Path(f"{path}.data")
    files = (path, weights) if os.path.isfile(weights) else (path,)  # noqa: PTH113 (never raises)
    return checksum(tuple((file.name, _bytes_of(file)) for file in files))


@dataclass(frozen=True)
class ModelFiles(Kind):
    """A path, the word `sface`, or the form that saved files hold: NAME@sha256:CHECKSUM."""

    @property
    def expects(self) -> str:
        return f"an ONNX file or {NAME}"

    def parse(self, value: Any) -> ModelFile:
        if isinstance(value, ModelFile):
            return value
        if isinstance(value, str) and value.strip().lower() == NAME:
            return ModelFile(SHA256, NAME, may_fetch=True)
        if isinstance(value, str) and (saved := _SAVED.fullmatch(value)):
            return ModelFile(saved[2], saved[1])
        return ModelFile.at(Path(value))

    def json(self, value: ModelFile) -> str:
        return str(value)

    def stored(self, value: Any) -> Any:
        if isinstance(value, str) and value.strip().lower() == NAME:
            return str(self.parse(value))
        if value in (None, "none") or (isinstance(value, str) and _SAVED.fullmatch(value)):
            return value
        raise UserError(f"its network must be named as {NAME} or as NAME@sha256:CHECKSUM, and not by a path.")

    def argument(self, value: ModelFile) -> str:
        if value.is_sface and value.name == NAME:
            return NAME
        return str(next(iter(value.places()), value))
