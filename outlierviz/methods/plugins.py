"""Plug-ins: Python files and packages' entry points that add methods and degradations to the registry.

Only the user's own request loads a file. No workspace, lesson or result names one.
"""

import ast
import hashlib
import importlib
import inspect
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import Field, dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from importlib.util import cache_from_source
from pathlib import Path
from types import ModuleType
from weakref import WeakSet

from outlierviz.core.errors import MethodError, UserError
from outlierviz.imaging.degrade.kinds import CUSTOM, CustomDegradation
from outlierviz.methods.base import Method
from outlierviz.methods.registry import METHODS, register

GROUP = "outlierviz.plugins"
"""The group of entry points by which an installed package is a plug-in."""


@dataclass(frozen=True, eq=False)
class Plugin:
    """One version of a plug-in, whose code has run."""

    place: Path | str
    """Its file, or the name of its entry point."""
    methods: tuple[type[Method], ...]
    degradations: tuple[CustomDegradation, ...]
    digest: str
    """Changes when its code does."""
    helpers: tuple[Path, ...] = ()
    """The files beside it that it imports, and those of the packages beside it that it imports."""

    @property
    def name(self) -> str:
        return self.place.name if isinstance(self.place, Path) else self.place

    @property
    def names(self) -> tuple[str, ...]:
        """What it adds."""
        return *(each.name for each in self.methods), *(each.name for each in self.degradations)

    def __repr__(self) -> str:
        return f"<Plug-in {self.name}: {', '.join(self.names)}>"


PLUGINS: dict[Path | str, Plugin] = {}
"""The plug-ins that are in the registry, by their place."""

RETIRED: WeakSet[object] = WeakSet()
"""The method classes and degradations of the versions that later ones have replaced."""

failures: list[UserError] = []
"""Why installed plug-ins were left out."""


def added_methods() -> list[type[Method]]:
    """The methods that plug-ins have added."""
    return [each for plugin in PLUGINS.values() for each in plugin.methods]


def _check(method_class: type[Method]) -> None:
    """Raise UserError for the mistakes that would otherwise show much later."""
    title, name = method_class.__name__, method_class.name
    if not (isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9_-]*", name)):
        raise UserError(f"the name of {title} must be a word in lower case, not {name!r}")
    if any(isinstance(value, Field) for value in vars(method_class).values()):
        raise UserError(f"{title} needs @dataclass(frozen=True), and a type for each of its parameters")
    method_class()


def _contents(place: Path | str, values: Iterable[object], digest: str, *helpers: Path) -> Plugin:
    """The plug-in that these values make. A class without a name is only a base for others."""
    found = list({id(each): each for each in values}.values())
    built_in = set(METHODS.values()).difference(added_methods())
    classes = [each for each in found if isinstance(each, type) and issubclass(each, Method)]
    bases = {base for each in classes for base in each.__mro__[1:]}
    abstract_bases = {each for each in bases if inspect.isabstract(each)}
    methods = tuple(
        each for each in classes if hasattr(each, "name") and each not in built_in | abstract_bases
    )
    for each in methods:
        _check(each)
    degradations = tuple(each for each in found if isinstance(each, CustomDegradation))
    if not (methods or degradations):
        raise UserError("it defines no Method with a name, and no degradation")
    return Plugin(place, methods, degradations, digest, helpers)


def _public(module: ModuleType) -> list[object]:
    return [value for name, value in vars(module).items() if not name.startswith("_")]


def _digest(identity: object, files: Iterable[Path]) -> str:
    stamps = []
    for file in sorted(files):
        with suppress(OSError):
            status = file.stat()
            stamps.append((file, status.st_size, status.st_mtime_ns))
    return hashlib.sha256(ascii((identity, stamps)).encode()).hexdigest()


@contextmanager
def _blaming(name: str, path: Path | None = None) -> Iterator[None]:
    """Within the block, whatever goes wrong is this plug-in's, even a call of `sys.exit`."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" at line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        what = f"The plug-in {name} failed{lines[-1] if lines else ''}"
        if isinstance(error, UserError):
            raise MethodError(f"{what}: {str(error).rstrip('.')}.") from error
        raise MethodError.of(what, error) from error


@cache
def _open_for_imports(folder: Path) -> frozenset[str]:
    """Let plug-ins import what is in this folder. Returns the packages that were imported before that."""
    sys.path.append(str(folder))  # Last, so that no file there hides a library.
    return frozenset(name.partition(".")[0] for name in sys.modules)


def _forget_helpers(folder: Path) -> set[str]:
    """Forget the modules and packages that plug-ins imported from this folder, and return their names."""
    modules, helpers = dict(sys.modules), set()
    for name in modules.keys() - _open_for_imports(folder):
        spec = inspect.getattr_static(modules[name], "__spec__", None)
        places = [getattr(spec, "origin", None)]
        if "." not in name and (folder / name).is_dir():
            places += getattr(spec, "submodule_search_locations", None) or []
        if str(folder / f"{name}.py") in places or str(folder / name) in places:
            helpers.add(name)
    for name in modules:
        if name.partition(".")[0] in helpers:
            sys.modules.pop(name, None)
    return helpers


def _imports_of(file: Path) -> set[str]:
    """The modules and packages that a file imports, even inside a function that has not run yet."""
    names = []
    with suppress(OSError, SyntaxError, ValueError):  # Importing it will say what is wrong.
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.append(node.module)
    return {name.partition(".")[0] for name in names}


def _helper_files(folder: Path, names: set[str]) -> list[Path]:
    """The files in the folder of these modules and packages, and of those that they import in turn."""
    files, seen = [], set(_open_for_imports(folder))
    while unseen := names - seen:
        seen.add(name := min(unseen))
        for file in (*folder.glob(f"{name}.py"), *(folder / name).rglob("*.py")):
            files.append(file)
            names = names | _imports_of(file)
    return files


def read_plugin(path: Path) -> Plugin:
    """Run a plug-in's file as it is now. The registry does not change until the result is given to `add`.

    Its modules do not stay in `sys.modules`, so they are run afresh next time, and a cluster's workers are
    sent their code in place of their names.
    """
    path = path.expanduser().resolve()
    try:
        source = path.read_bytes()
    except OSError as error:
        raise UserError(f"The plug-in {path} cannot be read ({error.strerror}).") from error
    module = ModuleType(f"plugin:{path.stem.replace('.', '_')}")
    module.__file__ = str(path)
    _forget_helpers(path.parent)
    importlib.invalidate_caches()
    sys.modules[module.__name__] = module
    # Cached bytecode would hide a change that is saved within the same second.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    for helper in _helper_files(path.parent, _imports_of(path)):
        with suppress(OSError):
            Path(cache_from_source(str(helper))).unlink()
    with _blaming(path.name, path):
        try:
            exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
        finally:
            sys.dont_write_bytecode = before
            sys.modules.pop(module.__name__, None)
            imported = _forget_helpers(path.parent)
        helpers = _helper_files(path.parent, imported | _imports_of(path))
        digest = _digest(source, {*path.parent.glob("*.py"), *helpers})
        return _contents(path, _public(module), digest, *helpers)


def add(plugin: Plugin) -> Plugin:
    """Put a plug-in into the registry, in place of its earlier version. A name in use changes nothing."""
    old = PLUGINS.get(plugin.place) or Plugin(plugin.place, (), (), "")
    other_methods = METHODS.keys() - {each.name for each in old.methods}
    other_degradations = CUSTOM.keys() - {each.name for each in old.degradations}
    _check_names(plugin, [each.name for each in plugin.methods], taken=other_methods)
    _check_names(plugin, [each.name for each in plugin.degradations], taken=other_degradations)
    for method_class in plugin.methods:
        register(method_class)
    CUSTOM.update({each.name: each for each in plugin.degradations})
    _retire(old, plugin)
    PLUGINS[plugin.place] = plugin
    return plugin


def _check_names(plugin: Plugin, names: list[str], *, taken: set[str]) -> None:
    for name in names:
        if name in taken or names.count(name) > 1:
            raise UserError(f"The plug-in {plugin.name} uses the name {name!r}, which is taken: change it.")


def _retire(old: Plugin, new: Plugin) -> None:
    """Take out of the registry whatever only the old version has."""
    for method_class in set(old.methods) - set(new.methods):
        RETIRED.add(method_class)
        if METHODS[method_class.name] is method_class:
            del METHODS[method_class.name]
    for kind in set(old.degradations) - set(new.degradations):
        RETIRED.add(kind)
        if CUSTOM[kind.name] is kind:
            del CUSTOM[kind.name]


def _installed() -> list[EntryPoint]:
    """The entry points of the packages that are plug-ins. None of their code runs."""
    return sorted(entry_points(group=GROUP), key=lambda point: point.name)


def _read_installed(point: EntryPoint) -> Plugin:
    with _blaming(point.name):
        value = point.load()
        package = sys.modules[point.module.partition(".")[0]]
        files = [file for folder in getattr(package, "__path__", ()) for file in Path(folder).rglob("*.py")]
        digest = _digest(point.dist and point.dist.version, files or [Path(str(package.__file__))])
        values = _public(value) if isinstance(value, ModuleType) else [value]
        return _contents(point.name, values, digest)


@cache
def load_installed() -> tuple[UserError, ...]:
    """Add the installed plug-ins, once in a process. Returns the failures, which stop nothing else."""
    failures.clear()
    for point in _installed():
        try:
            add(_read_installed(point))
        except UserError as error:
            failures.append(error)
    return tuple(failures)
