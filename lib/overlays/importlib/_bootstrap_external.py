"""How importlib takes over from the native import system (src/vm/import/takeover.c)."""


def _connect(bootstrap: object) -> None:
    import _thread
    import _weakref

    vars(bootstrap).update(sys=sys, _imp=_imp, _thread=_thread, _warnings=_warnings, _weakref=_weakref)
    vars(bootstrap)["_bootstrap_external"] = sys.modules[__name__]
    _set_bootstrap_module(bootstrap)


def _adopt(name: str, loader: object, origin: str | None, is_initializing: bool) -> object:
    """Return the spec of a module that was imported natively."""
    spec = _bootstrap.ModuleSpec(name, loader, origin=origin or "built-in")
    spec._initializing = is_initializing
    if origin:
        spec.has_location = True
        if origin.endswith("/__init__.py"):
            spec.submodule_search_locations = [_path_split(origin)[0]]
    return spec


def _take_over() -> tuple[tuple[object, ...], tuple[object, ...]]:
    """Install the usual finders and path hooks, unless the program has set its own, and return them."""
    _bootstrap._setup(sys, _imp)
    finders = (_bootstrap.BuiltinImporter, _bootstrap.FrozenImporter, PathFinder)
    hooks = (FileFinder.path_hook(*_get_supported_file_loaders()),)
    settings = vars(sys)
    settings.setdefault("path_importer_cache", {})
    settings.setdefault("meta_path", list(finders))
    if "path_hooks" not in settings:
        sys.path_hooks = list(hooks)
        if spec := _bootstrap.FrozenImporter.find_spec("zipimport"):
            sys.path_hooks.insert(0, _bootstrap._load_unlocked(spec).zipimporter)
            hooks = tuple(sys.path_hooks)
    return finders, hooks


def _get_supported_file_loaders() -> list[tuple[type, list[str]]]:
    """Return each loader of files with its suffixes. Extensions, which cannot be loaded, come last."""
    return [
        (SourceFileLoader, SOURCE_SUFFIXES),
        (SourcelessFileLoader, BYTECODE_SUFFIXES),
        (ExtensionFileLoader, EXTENSION_SUFFIXES),
    ]


def _get_code(self: SourceFileLoader, fullname: str) -> object:
    """Return the module's code. That of the embedded library needs no cache, and a damaged cache is rebuilt."""
    if type(self) is SourceFileLoader and (code := _imp._library_code(self.path)):
        return code
    try:
        return SourceLoader.get_code(self, fullname)
    except EOFError, TypeError, ValueError:
        pass  # If the fault is not in the cache, it happens again below.
    path = self.get_filename(fullname)
    status = self.path_stats(path)
    code = self.source_to_code(self.get_data(path), path)
    if not sys.dont_write_bytecode:
        data = _code_to_timestamp_pyc(code, status["mtime"], status["size"])
        self._cache_bytecode(path, cache_from_source(path), data)
    return code


SourceFileLoader.get_code = _get_code
