"""Where the `encodings` package finds the ISO 2022 codecs."""

from _cjk import getcodec

__all__ = ["getcodec"]
