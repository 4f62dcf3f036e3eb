"""The facts about the build that sysconfig takes from the runtime."""


def config_vars() -> dict[str, int]:
    return {"Py_GIL_DISABLED": 0, "Py_DEBUG": 0}
