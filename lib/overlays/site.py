# Goes before: if not sys.flags.no_site:
"""Start-up does most of this module's work natively (src/modules/sys/site.c), and calls main() only if it must."""


def _get_implementation() -> str:
    return "Ouro"


def _get_path(userbase: str) -> str:
    return f"{userbase}/lib/ouro{sys.version_info.major}.{sys.version_info.minor}/site-packages"


def _make_builtin(name: str) -> object:
    """Return the built-in, such as help, that a native object stands in for."""
    if name in ("exit", "quit"):
        return _sitebuiltins.Quitter(name, "Ctrl-D (i.e. EOF)")
    if name == "help":
        return _sitebuiltins._Helper()
    if name == "license":
        return _sitebuiltins._Printer(
            name, "Ouro is under the MIT licence.", ["LICENSE.txt"], [sys._stdlib_dir]
        )
    credits = "Ouro runs the standard library of CPython, with thanks to all who wrote it."
    return _sitebuiltins._Printer(name, sys.copyright if name == "copyright" else credits)


def _note_what_start_up_did() -> None:
    global ENABLE_USER_SITE, main
    main = _whole_main
    if sys._sees_base_packages and sys.prefix != sys.base_prefix:
        PREFIXES.extend([sys.base_prefix, sys.base_exec_prefix])
    try:
        ENABLE_USER_SITE = sys._sees_base_packages and check_enableusersite()
        getusersitepackages()
    except PermissionError:  # The host keeps the user a secret.
        ENABLE_USER_SITE = False


_whole_main = main
if not sys.flags.no_site:
    main = _note_what_start_up_did
