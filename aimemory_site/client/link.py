"""A connection to the resident process. A message is a tuple whose first item names its kind."""

import _thread
import marshal
import os
import sys

from aimemory_site.client.address import Address, NoResident

TYPE_CHECKING = False  # Importing `typing` would add a fifth to a hook's time.
if TYPE_CHECKING:
    from typing import Any

    Message = tuple[Any, ...]

PING_SECONDS = 1.0
UNANSWERED_PINGS = 10
STARTED_WITH_TZ = os.environ.get("TZ")
_MARSHAL_VERSION = 4  # Every Python reads it, and a client may run on another than the resident.


def encode(message: "Message") -> bytes:
    return marshal.dumps(message, _MARSHAL_VERSION)


class _Socket:
    """What `multiprocessing.connection` does on a Unix socket, without its slow import."""

    def __init__(self, path: str) -> None:
        import _socket

        self._socket = _socket.socket(_socket.AF_UNIX)
        self._socket.settimeout(PING_SECONDS * UNANSWERED_PINGS)  # For sending, and mid-message.
        self.close = self._socket.close
        try:
            self._socket.connect(path)
        except OSError:
            self.close()
            raise

    def send_bytes(self, data: bytes) -> None:
        self._socket.sendall(len(data).to_bytes(4, "big") + data)

    def recv_bytes(self) -> bytes:
        self.poll(None)
        return self._read(int.from_bytes(self._read(4), "big"))

    def poll(self, seconds: "float | None") -> bool:
        import select

        return bool(select.select([self._socket.fileno()], [], [], seconds)[0])

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            part = self._socket.recv(size - len(data))
            if not part:
                raise EOFError
            data += part
        return data


class Link:
    """Connecting raises OSError if no resident listens. One thread reads; any may send."""

    def __init__(self, address: Address) -> None:
        address.check()
        self.address = address
        self._sending = _thread.allocate_lock()
        self._wire: Any = _pipe(address) if sys.platform == "win32" else _Socket(address.socket)

    def send(self, *message: object) -> None:
        with self._sending:
            self._wire.send_bytes(encode(message))

    def read(self) -> "Message":
        try:
            message: Message = marshal.loads(self._wire.recv_bytes())
        except EOFError:
            raise ConnectionResetError("it ended") from None
        return message

    def receive(self) -> "Message":
        """The next message, however long the work takes, provided that pings are answered."""
        unanswered = 0  # Counted, not timed: a computer that wakes from sleep is no hang.
        while unanswered < UNANSWERED_PINGS:
            if not self._wire.poll(PING_SECONDS):
                unanswered += 1
                self.send("ping")
            elif (message := self.read())[0] == "pong":
                unanswered = 0
            else:
                return message
        raise TimeoutError("it does not answer")

    def close(self) -> None:
        self._wire.close()


def _pipe(address: Address) -> "Any":
    """Each side proves that it has the key, which only the user can read."""
    from multiprocessing import AuthenticationError, connection

    card = address.read_card()
    if len(card) != 3:
        raise ConnectionRefusedError("it is starting")
    pipe = connection.Client(card[1], "AF_PIPE")
    try:
        if not pipe.poll(PING_SECONDS * UNANSWERED_PINGS):
            raise TimeoutError("it does not answer")
        connection.answer_challenge(pipe, card[2].encode())
        connection.deliver_challenge(pipe, card[2].encode())
    except AuthenticationError:
        raise NoResident("its pipe does not have this user's key") from None
    except EOFError:
        raise ConnectionResetError("it ended") from None
    return pipe


def callers_environment() -> "dict[str, str]":
    """Django sets TZ in a process, and a resident with that TZ would turn the user's next away."""
    return {k: v for k, v in {**os.environ, "TZ": STARTED_WITH_TZ}.items() if v is not None}


def hello(kind: str, argv: "list[str]") -> "Message":
    """A connection's first message. Each caller brings its own folder and settings."""
    return (kind, argv, os.getcwd(), callers_environment())
