"""Where the `encodings` package finds the Hong Kong codecs."""

from _cjk import getcodec

__all__ = ["getcodec"]
