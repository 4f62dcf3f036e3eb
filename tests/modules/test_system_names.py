"""File modes, the log's masks, UUIDs, and the addresses of Linux's own socket families."""

import _stat
import _uuid
import socket
import syslog
import uuid

from harness import raises


def test_modes_are_taken_apart():
    assert _stat.S_ISDIR(0o40755) and not _stat.S_ISREG(0o40755) and not _stat.S_ISDOOR(0)
    assert (_stat.S_IFMT(0o104755), _stat.S_IMODE(0o104755)) == (_stat.S_IFREG, 0o4755)
    listed = [_stat.filemode(mode) for mode in (0o104755, 0o41776, 0o122640, 0)]
    assert listed == ["-rwsr-xr-x", "drwxrwxrwT", "lrw-r-S---", "?---------"]


def test_a_mode_must_fit():
    with raises(OverflowError, "mode out of range"):
        _stat.S_IMODE(1 << 32)
    with raises(OverflowError, "negative"):
        _stat.filemode(-1)
    with raises(TypeError):
        _stat.S_ISDIR("d")


def test_the_log_has_a_mask_of_priorities():
    assert (syslog.LOG_MASK(syslog.LOG_ERR), syslog.LOG_UPTO(syslog.LOG_ERR)) == (8, 15)
    before = syslog.setlogmask(15)
    assert syslog.setlogmask(before) == 15
    with raises(TypeError, "requires 1 to 2 arguments"):
        syslog.syslog()
    with raises(ValueError, "embedded null character"):
        syslog.syslog("a\0b")


def test_two_netlink_sockets_know_each_other_by_number():
    with (
        socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, socket.NETLINK_USERSOCK) as sender,
        socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, socket.NETLINK_USERSOCK) as receiver,
    ):
        sender.bind((0, 0))
        receiver.bind((0, 0))
        sender.sendto(b"hello", receiver.getsockname())
        assert receiver.recvfrom(10) == (b"hello", sender.getsockname())
        with raises(TypeError, "bind(): AF_NETLINK address must be tuple, not str"):
            sender.bind("kernel")
        with raises(TypeError, "AF_NETLINK address must be a pair (pid, groups)"):
            sender.bind((0,))


def test_an_address_is_checked_before_the_system_sees_it():
    refused = [
        (socket.AF_PACKET, ("lo", 1 << 16), OverflowError, "proto must be 0-65535"),
        (socket.AF_PACKET, ("lo", 0, 0, 0, bytes(9)), ValueError, "8 bytes or less"),
        (socket.AF_PACKET, ("no such", 0), OSError, "No such device"),
        (socket.AF_ALG, ("hash", "x" * 64), ValueError, "AF_ALG name too long"),
        (socket.AF_CAN, ("lo", 1), TypeError, "AF_CAN address must be a tuple (interface, )"),
        (socket.AF_VSOCK, 1, TypeError, "AF_VSOCK address must be tuple, not int"),
    ]
    for family, address, kind, message in refused:
        # Any socket will do, and this machine may not have or allow the real kind.
        descriptor = socket.socket().detach()
        with socket.socket(family, socket.SOCK_RAW, 1, descriptor) as stand_in, raises(kind, message):
            stand_in.bind(address)


def test_libuuid_makes_distinct_time_based_ids():
    made = {uuid.UUID(bytes=_uuid.generate_time_safe()[0]) for _ in range(100)}
    assert (len(made), {one.version for one in made}) == (100, {1})
