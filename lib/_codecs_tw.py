"""Where the `encodings` package finds the traditional Chinese codecs."""

from _cjk import getcodec

__all__ = ["getcodec"]
