"""Where the `encodings` package finds the Japanese codecs."""

from _cjk import getcodec

__all__ = ["getcodec"]
