"""bytes, bytearray, memoryview and struct."""

import struct

from time_operations import N

b = (b"binary data " * N)[:N]
array = bytearray(b)
view = memoryview(b)
numbers = [i % 256 for i in range(N)]
record = struct.Struct("<IHd")
packed = record.pack(1, 2, 3.0)

FIXED = [
    "b[3]",
    "array[3] = 65",
    "array.append(1); array.pop()",
    "view[2:6]",
    "int.from_bytes(b[:4])",
    "record.pack(1, 2, 3.0)",
    "record.unpack(packed)",
    "struct.pack('<I', 7)",
]

SIZED = [
    "b + b",
    "b[1:-1]",
    "b.find(b'zz')",
    "b.split()",
    "b.replace(b'a', b'bb')",
    "b.hex()",
    "b.decode()",
    "bytes(numbers)",
    "bytearray(b)",
    "sum(b)",
]
