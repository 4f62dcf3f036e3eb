"""The format of sys.version does not tell implementations apart."""

_parse_sys_version = _sys_version


def _sys_version(sys_version: str | None = None) -> tuple[str, ...]:
    name, *rest = _parse_sys_version(sys_version)
    return ("Ouro" if "[Ouro " in (sys_version or sys.version) else name, *rest)
