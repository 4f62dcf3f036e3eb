"""The modules for numbers, dates and packed data."""

import array
import cmath
import ctypes
import datetime
import decimal
import fractions
import math
import random
import struct
import threading
import time
import zlib

from time_operations import N

price, rate, cent = decimal.Decimal("19.99"), decimal.Decimal("1.0725"), decimal.Decimal("0.01")
third, half = fractions.Fraction(1, 3), fractions.Fraction(1, 2)
moment = datetime.datetime(2024, 2, 29, 12, 30, 15, tzinfo=datetime.UTC)
day, week = moment.date(), datetime.timedelta(7)
record = struct.Struct("<IHd")
packed = record.pack(1, 2, 3.0)
floats = [n / 7 for n in range(N)]
doubles = array.array("d", floats)
view = memoryview(bytearray(N))
squeezed = zlib.compress(doubles)
lock = threading.Lock()
local = threading.local()
local.name = 1
labs = ctypes.CDLL("libc.so.6").labs
labs.argtypes = [ctypes.c_long]
square_root = cmath.sqrt
clock = time.perf_counter
fsum = math.fsum
source = random.Random(1)

FIXED = [
    "price + rate",
    "price * rate",
    "price / rate",
    "price < rate",
    "rate.quantize(cent)",
    "decimal.Decimal('19.99')",
    "str(price)",
    "third + half",
    "datetime.datetime(2024, 2, 29, 12, 30)",
    "datetime.timedelta(days=3)",
    "moment + week",
    "moment - moment",
    "moment < moment",
    "day.year",
    "day.weekday()",
    "moment.isoformat()",
    "moment.strftime('%Y-%m-%d %H:%M')",
    "moment.replace(hour=1)",
    "moment.timestamp()",
    "datetime.datetime.now()",
    "datetime.date.fromisoformat('2024-02-29')",
    "record.pack(1, 2, 3.0)",
    "record.unpack(packed)",
    "struct.pack('>I', 7)",
    "struct.unpack('<IHd', packed)",
    "doubles[3]",
    "doubles[3] = 1.5",
    "view[3]",
    "view[2:5]",
    "memoryview(packed)",
    "source.random()",
    "source.randrange(1000)",
    "source.choice(floats)",
    "square_root(1 + 2j)",
    "clock()",
    "with lock: pass",
    "local.name",
    "labs(-5)",
]

SIZED = [
    "array.array('d', floats)",
    "doubles.tolist()",
    "sum(doubles)",
    "view.tolist()",
    "fsum(floats)",
    "math.sumprod(floats, floats)",
    "zlib.decompress(squeezed)",
]
