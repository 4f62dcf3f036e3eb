import os
import pwd
import select
import socket
import subprocess
import tempfile
import warnings

from harness import raises


def test_files_by_name_and_by_folder_descriptor():
    with tempfile.TemporaryDirectory() as folder:
        descriptor = os.open(folder, os.O_RDONLY)
        os.close(os.open("é", os.O_CREAT, dir_fd=descriptor))
        os.symlink("é", "link", dir_fd=descriptor)
        os.utime(f"{folder}/link", ns=(1, 2_000_000_003))
        assert os.stat("é", dir_fd=descriptor).st_mtime_ns == 2_000_000_003
        assert {e.name: e.is_symlink() for e in os.scandir(descriptor)} == {"é": False, "link": True}
        assert sorted(os.listdir(os.fsencode(folder))) == [b"link", "é".encode()]
        os.close(descriptor)


def test_normal_paths():
    cases = {
        "": ".",
        "a/..": ".",
        "/..": "/",
        "//a//./b/": "//a/b",
        "///a/../..": "/",
        "../a/../../é": "../../é",
    }
    assert {path: os.path.normpath(path) for path in cases} == cases
    assert os.path.normpath(b"a/b/../c") == b"a/c"


def test_errors_name_their_files():
    with raises(FileNotFoundError) as caught:
        os.rename("/absent/a", b"/absent/b")
    assert (caught.value.filename, caught.value.filename2) == ("/absent/a", b"/absent/b")
    with raises(ValueError, "stat: embedded null character in path"):
        os.stat("a\0")
    with raises(TypeError, "path should be string, bytes, os.PathLike or integer, not float"):
        os.stat(1.5)


def test_an_abandoned_scan_warns():
    with warnings.catch_warnings(record=True, action="always") as caught:
        next(os.scandir("/"))
    assert [warning.category for warning in caught] == [ResourceWarning]


def test_readinto_and_scattered_reads():
    reader, writer = os.pipe()
    first, second = bytearray(2), bytearray(3)
    os.writev(writer, [b"ab", b"cdefg"])
    assert (os.readv(reader, [first, second]), os.readinto(reader, first)) == (5, 2)
    assert (first, second, os.get_inheritable(reader)) == (b"fg", b"cde", False)
    os.close(reader)
    os.close(writer)


def test_a_forked_child_reports_its_exit():
    if (child := os.fork()) == 0:
        os._exit(7)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7


def test_a_child_gets_its_streams_folder_and_environment():
    command = ["sh", "-c", 'cat; pwd; echo "$X" >&2']
    done = subprocess.run(command, input=b"in ", cwd="/", env={"X": "y"}, capture_output=True, check=True)
    assert (done.stdout, done.stderr) == (b"in /\n", b"y\n")
    with raises(FileNotFoundError, "/absent"):
        subprocess.run(["true"], cwd="/absent", check=True)


def test_sockets_time_out_and_become_ready():
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_connection(server.getsockname()) as client,
    ):
        client.settimeout(0.01)
        with raises(TimeoutError):
            client.recv(1)
        with server.accept()[0] as peer:
            peer.sendall(b"x")
            assert select.select([client], [], [], 30)[0] == [client]
            assert client.recv(9) == b"x"


def test_receiving_needs_buffers_that_can_be_written():
    near, far = socket.socketpair()
    with near, far, raises(TypeError, "read-write buffers"):
        near.recvmsg_into([b"fixed"])
    with raises(OverflowError):
        socket.CMSG_SPACE(2**31 - socket.CMSG_SPACE(1))


def test_users_by_id_and_by_name():
    assert pwd.getpwnam(pwd.getpwuid(0).pw_name).pw_uid == 0
    with raises(KeyError, "name not found"):
        pwd.getpwnam("no such user")


def test_a_semaphore_counts_across_processes():
    import multiprocessing

    context = multiprocessing.get_context("fork")
    semaphore = context.Semaphore(0)
    assert not semaphore.acquire(timeout=0.01)
    child = context.Process(target=semaphore.release)
    child.start()
    assert semaphore.acquire(timeout=30)
    child.join()
