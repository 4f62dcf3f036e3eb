"""Which native modules the abuser calls, and which of their names.

A sanitized build has no filter of system calls. So nothing is listed that could reach another process, the
network or the machine's settings if the gate let it through.
"""

WHOLE = """
    builtins _abc _ast _asyncio _bisect _blake2 _bz2 _cjk _codecs _collections _contextvars _csv _ctypes _datetime
    _decimal _elementtree _functools _hashlib _heapq _imp _io _json _locale _lsprof _lzma _md5 _multibytecodec _objects _opcode
    _operator _pickle _queue _random _sha1 _sha2 _sha3 _sqlite3 _sre _ssl _statistics _string _struct _suggestions
    _symtable _thread _tokenize _types _typing _warnings _weakref _zoneinfo _zstd array atexit binascii cmath gc
    itertools marshal math mmap pyexpat sys time unicodedata zlib
"""

IN_PART = {
    "posix": """
        DirEntry fspath _path_normpath stat lstat fstat access readlink listdir scandir statvfs major minor makedev
        getcwd isatty device_encoding get_terminal_size get_blocking get_inheritable waitstatus_to_exitcode
        WIFEXITED WTERMSIG strerror urandom getrandom uname times sysconf confstr pathconf getgrouplist
        stat_result statvfs_result terminal_size times_result sched_param
    """,
    "_socket": "htons htonl ntohs ntohl inet_aton inet_pton inet_ntop inet_ntoa CMSG_LEN CMSG_SPACE setdefaulttimeout",
    "_signal": "getsignal strsignal valid_signals struct_siginfo",
    "resource": "getrusage getrlimit struct_rusage",
    "grp": "getgrgid getgrnam struct_group",
    "pwd": "getpwuid getpwnam struct_passwd",
}

# These end the process, wait, reach outside, or change how the rest of the run would go.
LEFT_ALONE = """
    breakpoint exit quit help input license credits copyright open open_code print FileIO __loader__ __spec__
    __import__ __subclasses__ sleep clock_settime clock_settime_ns set_debug freeze exit_thread interrupt_main
    breakpointhook __breakpointhook__ _baserepl setrecursionlimit addaudithook settrace setprofile
    _settraceallthreads _setprofileallthreads set_asyncgen_hooks
"""
LEFT_ALONE_IN = {"_queue": "get", "_lsprof": "enable __enter__", "atexit": "register"}

MODULES = [*WHOLE.split(), *IN_PART]


def is_left_alone(module: str, name: str) -> bool:
    return name in LEFT_ALONE.split() or name in LEFT_ALONE_IN.get(module, "").split()


def is_called(module: str, name: str) -> bool:
    return name in IN_PART[module].split() if module in IN_PART else not is_left_alone(module, name)
