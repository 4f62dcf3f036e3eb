"""Where the `encodings` package finds the Korean codecs."""

from _cjk import getcodec

__all__ = ["getcodec"]
