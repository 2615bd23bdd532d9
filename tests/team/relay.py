"""A TCP relay on loopback, so that a test can cut its servers off from a shared service."""

import select
import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, target):
        """`target` is a port on loopback, or the path of a Unix socket."""
        self.up = True
        self.flowing = threading.Event()  # While it is clear, connections stay open and silent.
        self.flowing.set()
        self._target = ("127.0.0.1", target) if isinstance(target, int) else str(target)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._open = set()
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        """Drop every connection, and each new one until `up` is set again."""
        self.up = False
        for connection in list(self._open):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._open.add(self._listener)
        self.cut()
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._carry, args=(client,), daemon=True).start()

    def _carry(self, client):
        is_tcp = isinstance(self._target, tuple)
        service = socket.socket(socket.AF_INET if is_tcp else socket.AF_UNIX)
        with suppress(OSError), client, service:
            service.connect(self._target)
            self._open.add(client)
            for end in (client, service) if is_tcp else (client,):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while self.up:
                source = select.select([client, service], [], [])[0][0]
                if not (data := source.recv(1 << 16)):
                    break
                self._pass_on(data, service if source is client else client)
        self._open.discard(client)

    def _pass_on(self, data, destination):
        self.flowing.wait()
        destination.sendall(data)
