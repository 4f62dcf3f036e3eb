"""The modules that wrap a library of the system, or its calls."""

import bz2
import curses
import fcntl
import grp
import gzip
import hashlib
import hmac
import lzma
import mmap
import multiprocessing
import os
import pwd
import readline
import resource
import select
import socket
import sqlite3
import ssl
import stat
import subprocess
import termios
import uuid
import zlib
from compression import zstd
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from xml.parsers import expat
from zoneinfo import ZoneInfo

from time_operations import N

data = b"".join(b"record %d of an ordinary log, with the value %d\n" % (i, i * i % 97) for i in range(N))
as_zlib, as_gzip, as_bz2, as_lzma, as_zstd = (each.compress(data) for each in (zlib, gzip, bz2, lzma, zstd))

rows = [(i, f"name {i}", i / 7) for i in range(N)]
database = sqlite3.connect(":memory:")
database.executescript(
    "create table kept(id integer primary key, name, share); create table t(id, name, share)"
)
database.executemany("insert into kept values (?, ?, ?)", rows)
database.commit()

document = "<log>" + '<entry level="info">an ordinary line</entry>' * N + "</log>"
mapped = mmap.mmap(-1, len(data))
mapped.write(data)
near, far = socket.socketpair()
listener = socket.socket(type=socket.SOCK_DGRAM)
listener.bind(("127.0.0.1", 0))
address = listener.getsockname()
context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
_, terminal = os.openpty()
curses.setupterm("xterm", terminal)
receiver, sender = multiprocessing.Pipe()
pool = ThreadPoolExecutor(1)
paris, moment = ZoneInfo("Europe/Paris"), datetime(2024, 7, 1, 12, tzinfo=UTC)
local_moment = moment.astimezone(paris)


def parse_with_handlers(text):
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda name, attributes: None
    parser.CharacterDataHandler = lambda text: None
    parser.Parse(text, True)


FIXED = [
    "database.execute('select name from kept where id = ?', (5,)).fetchone()",
    "near.send(b'ping'); far.recv(100)",
    "listener.sendto(b'ping', address); listener.recvfrom(100)",
    "socket.socket().close()",
    "select.select([near], [far], [], 0)",
    "context.wrap_bio(ssl.MemoryBIO(), ssl.MemoryBIO(), server_hostname='localhost')",
    "subprocess.run(['true'])",
    "sender.send(rows[0]); receiver.recv()",
    "pool.submit(abs, 1).result()",
    "pwd.getpwuid(0)",
    "grp.getgrgid(0)",
    "resource.getrusage(resource.RUSAGE_SELF)",
    "fcntl.fcntl(terminal, fcntl.F_GETFL)",
    "termios.tcsetattr(terminal, termios.TCSANOW, termios.tcgetattr(terminal))",
    "curses.tparm(curses.tigetstr('cup'), 3, 4)",
    "readline.add_history('a line'); readline.remove_history_item(0)",
    "stat.S_ISDIR(0o40755)",
    "moment.astimezone(paris)",
    "ZoneInfo.no_cache('Europe/Paris')",
    "uuid.uuid1()",
    "local_moment.utcoffset()",
]

SIZED = [
    "zlib.compress(data)",
    "zlib.decompress(as_zlib)",
    "zlib.crc32(data)",
    "gzip.decompress(as_gzip)",
    "bz2.compress(data)",
    "bz2.decompress(as_bz2)",
    "lzma.compress(data, preset=1)",
    "lzma.decompress(as_lzma)",
    "zstd.compress(data)",
    "zstd.decompress(as_zstd)",
    "hashlib.sha256(data).hexdigest()",
    "hashlib.md5(data).digest()",
    "hashlib.blake2b(data).digest()",
    "hmac.digest(b'key', data, 'sha256')",
    "hashlib.pbkdf2_hmac('sha256', b'secret', b'salt', N)",
    "database.executemany('insert into t values (?, ?, ?)', rows); database.rollback()",
    "database.execute('select * from kept').fetchall()",
    "parse_with_handlers(document)",
    "mapped.find(b'absent', 0)",
    "mapped.seek(0)\nwhile mapped.readline(): pass",
]
