"""An HTTP/1.1 server on loopback, with a thread for each connection."""

import contextlib
import socket
import socketserver
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from typing import Any

from orchestrator.sandbox.http.wire import HttpRequest, HttpResponse


class Server(socketserver.ThreadingTCPServer):
    """Serves from construction until `close`."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, port: int, answer: Callable[[HttpRequest], HttpResponse]) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.socket.getsockname()[1]}"
        self.answer = answer
        self.closing = threading.Event()
        self._connections: dict[socket.socket, threading.Thread] = {}
        self._acceptor = threading.Thread(target=self._accept, name="sandbox", daemon=True)
        self._acceptor.start()

    def close(self) -> None:
        """Cut every connection, hanging ones included, and wait for requests being answered."""
        self.closing.set()
        socket.create_connection(self.socket.getsockname()).close()  # wakes the acceptor
        self._acceptor.join()
        self.server_close()
        for connection, thread in self._connections.copy().items():
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            thread.join()

    def _accept(self) -> None:
        while not self.closing.is_set():
            self.handle_request()

    def process_request(self, request: Any, client_address: Any) -> None:
        """Start the connection's thread, and remember both for `close`."""
        thread = threading.Thread(target=self.process_request_thread, args=(request, client_address), daemon=True)
        self._connections[request] = thread
        thread.start()

    def shutdown_request(self, request: Any) -> None:
        """Close a connection and forget it."""
        super().shutdown_request(request)
        self._connections.pop(request, None)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # Clients time out and are killed; neither is the server's fault.
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_: Any) -> None:
        """Say nothing: `Sandbox.requests` is the log."""

    def do_GET(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = HttpRequest(self.command, self.path, headers, self._read_body(headers))
        response = self.server.answer(request)
        self._pause(response.delay)
        if response.chunks is not None:
            self.wfile.write(_head(response, {"transfer-encoding": "chunked"}))
            for pause, chunk in response.chunks:
                self._pause(pause)
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        if response.drop:
            self.close_connection = True
        elif response.chunks is not None:
            self.wfile.write(b"0\r\n\r\n")
        elif self.command == "HEAD":
            self.wfile.write(_head(response, {}))
        else:
            body = b"" if response.status in (204, 304) else response.body
            self.wfile.write(_head(response, {"content-length": str(len(body))}) + body)

    do_DELETE = do_HEAD = do_PATCH = do_POST = do_PUT = do_GET  # noqa: N815

    def _read_body(self, headers: dict[str, str]) -> bytes:
        if headers.pop("transfer-encoding", "") != "chunked":
            return self._read(int(headers.get("content-length", 0)))
        chunks = []
        while size := int(self.rfile.readline().partition(b";")[0] or b"0", 16):
            chunks.append(self._read(size + 2)[:-2])
        self._read(2)
        return b"".join(chunks)

    def _read(self, size: int) -> bytes:
        data = self.rfile.read(size)
        if len(data) < size:  # half an upload must not become an object
            raise ConnectionAbortedError
        return data

    def _pause(self, seconds: float) -> None:
        if seconds > 0 and self.server.closing.wait(seconds):
            raise ConnectionAbortedError


def _head(response: HttpResponse, framing: dict[str, str]) -> bytes:
    headers = "".join(f"{k}: {v}\r\n" for k, v in {**response.headers, **framing}.items())
    return f"HTTP/1.1 {response.status} Sandbox\r\n{headers}\r\n".encode("latin-1", "replace")
