"""Where the `encodings` package finds the simplified Chinese codecs."""

from _cjk import getcodec

__all__ = ["getcodec"]
