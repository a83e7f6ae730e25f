"""Hides from a forked program the modules that it has not imported.

The runner and its warm-up load modules that a fresh start would lack, so `import urllib` would be
enough for `urllib.parse`. Those modules are taken out of `sys.modules` and off their packages. An
import puts one back, with all that it imported when it was loaded, and runs none of them again.

This file comes first in the runner, and imports only what Python has already loaded.
"""

import builtins
import codecs
import encodings
import sys

TYPE_CHECKING = False  # Importing `typing` here would load modules before they can be recorded.
if TYPE_CHECKING:
    from collections.abc import Collection
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

BOOTSTRAP = sys.modules["_frozen_importlib"]


class HiddenModules:
    """Records what each module imports. It is also the finder and loader of the hidden ones."""

    def __init__(self) -> None:
        # Since Python 3.13, `python -c` loads one module that `python FILE` does not.
        self.at_start = set(sys.modules) - ({"linecache"} if sys.version_info >= (3, 13) else set())
        self.hidden: dict[str, ModuleType] = {}
        self.needs: dict[str, set[str]] = {}
        self.detached: set[str] = set()
        """The hidden modules that were taken off their packages."""
        self.of_first_request: set[str] = set()
        self.loading = ["__main__"]
        self.plain_import, self.plain_load = builtins.__import__, BOOTSTRAP._find_and_load

    def start_recording(self) -> None:
        vars(builtins)["__import__"] = self.record_import
        vars(BOOTSTRAP)["_find_and_load"] = self.record_load

    def stop_recording(self) -> None:
        vars(builtins)["__import__"] = self.plain_import
        vars(BOOTSTRAP)["_find_and_load"] = self.plain_load

    def record_import(
        self,
        name: str,
        globals: "Any" = None,
        locals: "Any" = None,
        fromlist: "Any" = (),
        level: int = 0,
    ) -> "ModuleType":
        """Record an import statement, which loads nothing if its module is there already."""
        module = self.plain_import(name, globals, locals, fromlist, level)
        needs = self.needs.setdefault(self.loading[-1], set())
        name = module.__name__ if level else name
        needs.add(name)
        needs.update(full for part in fromlist or () if (full := f"{name}.{part}") in sys.modules)
        return module

    def record_load(self, name: str, importer: object) -> object:
        """Record a load, and whatever the module itself puts in `sys.modules`."""
        self.needs.setdefault(self.loading[-1], set()).add(name)
        self.loading.append(name)
        count = len(sys.modules)
        try:
            return self.plain_load(name, importer)
        finally:
            self.loading.pop()
            added = zip(range(len(sys.modules) - count), reversed(sys.modules), strict=False)
            self.needs.setdefault(name, set()).update(other for _, other in added)

    def missing_for(self, name: str) -> set[str]:
        """Return the hidden modules that importing this one would load."""
        found, new = set[str](), {name}
        while new:
            found |= new
            packages = {each.rpartition(".")[0] for each in new}
            needed = packages.union(*(self.needs.get(each, ()) for each in new))
            new = (needed & self.hidden.keys()) - found
        return found

    def hide_all_but(self, visible: "Collection[str]") -> None:
        if not (names := sys.modules.keys() - visible):
            return
        self.hidden.update({name: sys.modules.pop(name) for name in names})
        loaded_with: dict[str, set[str]] = {}
        for name in names:
            package, _, attribute = name.rpartition(".")
            if package in self.hidden and package not in loaded_with:
                loaded_with[package] = self.missing_for(package)
            # A package that imports its own submodule keeps it, since its code may use it.
            attributes = self.attributes_of(package)
            is_set = attributes.get(attribute) is self.hidden[name]
            if is_set and name not in loaded_with.get(package, ()):
                del attributes[attribute]
                self.detached.add(name)
        # Python imports a codec only while it is in neither of these two caches.
        vars(encodings)["_cache"].clear()
        codecs.unregister(encodings.search_function)
        codecs.register(encodings.search_function)
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def hide_warm_up(self, visible: "Collection[str]") -> None:
        """Hide what the warm-up loaded, to come back all at once when a library imports a part.

        A library may remember that it has made an import, and then does not make it again.
        """
        self.of_first_request = sys.modules.keys() - visible
        self.hide_all_but(visible)

    def attributes_of(self, package: str) -> "dict[str, Any]":
        return getattr(self.hidden.get(package) or sys.modules.get(package), "__dict__", {})

    def find_spec(self, name: str, *_where: object) -> "ModuleSpec | None":
        if name not in self.hidden:
            return None
        real = getattr(self.hidden[name], "__spec__", None)
        spec: ModuleSpec = BOOTSTRAP.ModuleSpec(name, self, origin=real and real.origin)
        spec.submodule_search_locations = real and real.submodule_search_locations
        return spec

    def create_module(self, spec: "ModuleSpec") -> None:
        """Let Python make an empty module, which `exec_module` replaces."""

    def exec_module(self, empty: "ModuleType") -> None:
        name = empty.__name__
        if name in self.of_first_request and name.partition(".")[0] not in sys.stdlib_module_names:
            names = self.of_first_request & self.hidden.keys()
        else:
            names = self.missing_for(name)
        sys.modules.update({name: self.hidden.pop(name) for name in names})
        for name in names & self.detached:
            package, _, attribute = name.rpartition(".")
            self.attributes_of(package)[attribute] = sys.modules[name]
        self.detached -= names


MODULES = HiddenModules()

if __name__ == "__main__":
    del sys.path[0]  # `python -c` would import from the current folder.
    MODULES.start_recording()
