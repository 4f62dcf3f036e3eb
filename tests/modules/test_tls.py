import functools
import hashlib
import hmac
import socket
import ssl
import subprocess
import tempfile
import threading

from harness import raises


@functools.cache
def server_and_certificate():
    with tempfile.TemporaryDirectory() as folder:
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert"
        names = ["-subj", "/CN=test", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"]
        subprocess.run(command.split() + names, cwd=folder, check=True, capture_output=True)
        server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        server.load_cert_chain(f"{folder}/cert", f"{folder}/key")
        with open(f"{folder}/cert") as file:
            return server, file.read()


def trusting_client():
    return ssl.create_default_context(cadata=server_and_certificate()[1])


def connect_in_memory(context, hostname):
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    client = context.wrap_bio(down, up, server_hostname=hostname)
    server = server_and_certificate()[0].wrap_bio(up, down, server_side=True)
    for side in (client, server):
        with raises(ssl.SSLWantReadError):
            side.do_handshake()
    client.do_handshake()
    server.do_handshake()
    return client, server


def test_an_unknown_certificate_is_refused_by_default():
    with raises(ssl.SSLCertVerificationError, "self-signed certificate") as caught:
        connect_in_memory(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), "localhost")
    assert caught.value.reason == "CERTIFICATE_VERIFY_FAILED"


def test_the_wrong_name_or_address_is_refused():
    with raises(ssl.SSLCertVerificationError, "Hostname mismatch"):
        connect_in_memory(trusting_client(), "other.invalid")
    with raises(ssl.SSLCertVerificationError, "IP address mismatch"):
        connect_in_memory(trusting_client(), "127.0.0.2")


def test_a_trusted_peer_is_described():
    client, server = connect_in_memory(trusting_client(), "127.0.0.1")
    assert client.getpeercert()["subjectAltName"] == (("DNS", "localhost"), ("IP Address", "127.0.0.1"))
    client.write(b"hello")
    assert server.read() == b"hello"


def test_a_cut_connection_is_no_clean_end():
    near, far = socket.socketpair()

    def serve():
        with server_and_certificate()[0].wrap_socket(far, server_side=True) as peer:
            peer.sendall(peer.recv(9).upper())
            peer.shutdown(socket.SHUT_WR)
            peer.recv(99)

    context = trusting_client()
    thread = threading.Thread(target=serve)
    thread.start()
    with context.wrap_socket(near, server_hostname="localhost", suppress_ragged_eofs=False) as client:
        client.sendall(b"echo")
        assert client.recv(9) == b"ECHO"
        with raises(ssl.SSLEOFError):
            client.recv(9)
    thread.join()


def test_the_library_agrees_with_the_built_in_hashes():
    import _sha2

    assert hashlib.sha256(b"a" * 100_000).digest() == _sha2.sha256(b"a" * 100_000).digest()
    assert hmac.digest(b"k", b"m", "sha256") == hmac.new(b"k", b"m", _sha2.sha256).digest()
    assert hashlib.pbkdf2_hmac("sha256", b"p", b"s", 1) == hmac.digest(b"p", b"s\0\0\0\1", "sha256")
