"""The text of a -c command, which is left in sys so that starting needs no import."""

import sys as _sys

if _command := vars(_sys).pop("_command", None):
    _register_code(*_command)
del _sys, _command
