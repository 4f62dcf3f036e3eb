"""Ouro has its own folders, and no Makefile to take variables from."""


def _get_implementation() -> str:
    return "Ouro"


def _get_sysconfigdata() -> dict[str, object]:
    import _sysconfig

    architecture = sys.implementation._multiarch
    abi = f"ouro-{_PY_VERSION_SHORT_NO_DOT}-{architecture}"
    return _sysconfig.config_vars() | {
        "prefix": sys.base_prefix,
        "exec_prefix": sys.base_exec_prefix,
        "ABIFLAGS": "",
        "BINDIR": os.path.dirname(sys._base_executable),
        "EXE": "",
        "EXT_SUFFIX": f".{abi}.so",
        "HOST_GNU_TYPE": architecture,
        "LIBDEST": sys._stdlib_dir,
        "LIBDIR": os.path.join(sys.base_prefix, "lib"),
        "MACHDEP": sys.platform,
        "MULTIARCH": architecture,
        "PY_SSL_DEFAULT_CIPHERS": 1,
        "Py_ENABLE_SHARED": 0,
        "SHLIB_SUFFIX": ".so",
        "SIZEOF_VOID_P": 8,
        "SOABI": abi,
        "TZPATH": "/usr/share/zoneinfo:/usr/lib/zoneinfo:/usr/share/lib/zoneinfo:/etc/zoneinfo",
        "VERSION": _PY_VERSION_SHORT,
        "WITH_DOC_STRINGS": 1,
    }


for _paths in _INSTALL_SCHEMES.values():
    _paths.update(stdlib=sys._stdlib_dir, platstdlib=sys._stdlib_dir)
