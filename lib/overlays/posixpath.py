"""An interpreter that may not ask who the user is has no home folder to expand."""

_expand_known_user = expanduser


def expanduser(path: str | bytes | os.PathLike[str] | os.PathLike[bytes]) -> str | bytes:
    """Replace a leading ~ or ~user by that user's home folder, if it is known."""
    try:
        return _expand_known_user(path)
    except PermissionError:
        return os.fspath(path)
