"""The Chinese, Japanese and Korean codecs, for text that comes in parts. The native `_cjk` converts each part."""

from _cjk import MultibyteCodec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Buffer, Iterable
    from typing import IO

_STATE_SIZE = 8
_MOST_PENDING = 8
_ASCII_SET = ord("B")


class _Converter:
    codec: MultibyteCodec

    def __init__(self, errors: str = "strict") -> None:
        if not isinstance(self.codec, MultibyteCodec):
            raise TypeError("codec is unexpected type")
        self.errors = errors

    @property
    def errors(self) -> str:
        """The name of the error handler."""
        return self._errors

    @errors.setter
    def errors(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError("errors must be a string")
        self._errors = name


class _Encoder(_Converter):
    def __init__(self, errors: str = "strict") -> None:
        _Converter.__init__(self, errors)
        self._pending = ""
        self._state: int = self.codec._first_encoding_state

    def _encode(self, part: object, final: bool) -> bytes:
        text = self._pending + (part if isinstance(part, str) else str(part))
        data: bytes
        data, used, self._state = self.codec._encode_part(text, self._errors, self._state, final)
        self._pending = text[used:]
        return data


class _Decoder(_Converter):
    def __init__(self, errors: str = "strict") -> None:
        _Converter.__init__(self, errors)
        self._pending = b""
        self._state: int = self.codec._first_decoding_state

    def _decode(self, part: Buffer, final: bool) -> str:
        data = self._pending + part
        text: str
        text, used, self._state = self.codec._decode_part(data, self._errors, self._state, final)
        self._check_pending(data[used:])
        self._pending = data[used:]
        return text

    def _check_pending(self, data: bytes, reason: str = "pending buffer overflow") -> None:
        if len(data) > _MOST_PENDING:
            raise UnicodeDecodeError(self.codec._name, data, 0, len(data), reason)

    def reset(self) -> None:
        """Forget unfinished input, and return to ASCII. What ISO 2022 has put in G1 and G2 stays there."""
        self._pending = b""
        first = self.codec._first_decoding_state
        self._state = self._state & 0xFFFF00 | _ASCII_SET if first else first


class MultibyteIncrementalEncoder(_Encoder):
    def encode(self, input: object, final: bool = False) -> bytes:
        return self._encode(input, final)

    def getstate(self) -> int:
        pending = self._pending.encode()
        return int.from_bytes(
            bytes([len(pending)]) + pending + self._state.to_bytes(_STATE_SIZE, "little"), "little"
        )

    def setstate(self, state: int, /) -> None:
        if not isinstance(state, int):
            raise TypeError(f"setstate() argument must be int, not {type(state).__name__}")
        data = state.to_bytes(1 + _MOST_PENDING + _STATE_SIZE, "little")
        if data[0] > _MOST_PENDING:
            raise UnicodeEncodeError(
                self.codec._name, data.decode("latin-1"), 0, len(data), "pending buffer too large"
            )
        end = 1 + data[0]
        self._pending = data[1:end].decode()
        self._state = int.from_bytes(data[end : end + _STATE_SIZE], "little")

    def reset(self) -> None:
        self._pending = ""
        self._encode("", True)


class MultibyteIncrementalDecoder(_Decoder):
    def decode(self, input: Buffer, final: bool = False) -> str:
        return self._decode(input, final)

    def getstate(self) -> tuple[bytes, int]:
        return self._pending, self._state

    def setstate(self, state: tuple[bytes, int], /) -> None:
        if not isinstance(state, tuple):
            raise TypeError(f"setstate() argument must be tuple, not {type(state).__name__}")
        if len(state) != 2 or not isinstance(state[0], bytes) or not isinstance(state[1], int):
            raise TypeError("setstate(): illegal state argument")
        number = int.from_bytes(state[1].to_bytes(_STATE_SIZE))
        self._check_pending(state[0], "pending buffer too large")
        self._pending, self._state = state[0], number


class MultibyteStreamReader(_Decoder):
    def __init__(self, stream: IO[bytes], errors: str = "strict") -> None:
        _Decoder.__init__(self, errors)
        self.stream = stream

    def _read(self, method: str, size: int | None) -> str:
        if size is not None and not isinstance(size, int):
            raise TypeError("arg 1 must be an integer")
        arguments = () if size is None or size < 0 else (size,)
        while size != 0:
            data = getattr(self.stream, method)(*arguments)
            if not isinstance(data, bytes):
                raise TypeError(f"stream function returned a non-bytes object ({type(data).__name__})")
            final = not arguments or not data
            if (text := self._decode(data, final)) or final:
                return text
            arguments = (1,)
        return ""

    def read(self, sizeobj: int | None = None, /) -> str:
        return self._read("read", sizeobj)

    def readline(self, sizeobj: int | None = None, /) -> str:
        return self._read("readline", sizeobj)

    def readlines(self, sizehintobj: int | None = None, /) -> list[str]:
        return self._read("read", sizehintobj).splitlines(True)


class MultibyteStreamWriter(_Encoder):
    def __init__(self, stream: IO[bytes], errors: str = "strict") -> None:
        _Encoder.__init__(self, errors)
        self.stream = stream

    def write(self, strobj: object, /) -> None:
        self.stream.write(self._encode(strobj, False))

    def writelines(self, lines: Iterable[object], /) -> None:
        for line in lines:
            self.write(line)

    def reset(self) -> None:
        if self._pending:
            self.stream.write(self._encode("", True))
