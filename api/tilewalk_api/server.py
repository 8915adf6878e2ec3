"""Listening for HTTP."""

import gc
import re
import socket
import sys
from collections.abc import Callable

import uvicorn
from threadpoolctl import threadpool_limits
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from tilewalk_api.app import create_app
from tilewalk_store.settings import Settings
from tilewalk_worker import logs

KEEP_ALIVE_SECONDS = 75
"""Longer than clients and proxies keep a connection idle, so none is closed as it is reused."""
GRACE_SECONDS = 3
HEAD_BYTES = 2**16
SWITCH_SECONDS = 0.0005
"""How long a request waits for the GIL each time it needs it. Python's own is 0.005."""
OFFER_OF_HTTP2 = re.compile(rb"\r\nupgrade: *h2c(?=\r\n)", re.IGNORECASE)


class Http(HttpToolsProtocol):
    """Uvicorn's fast parser, less two faults: it keeps headers of any size, and it drops the body
    of a request that offers HTTP/2, as Java's client does by default."""

    _in_head, _head_bytes = True, 0

    def data_received(self, data: bytes) -> None:
        if self._in_head:
            self._head_bytes += len(data)
            data = OFFER_OF_HTTP2.sub(b"", data, count=1)
        super().data_received(data)
        if self._head_bytes > HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The URL and headers are longer than {HEAD_BYTES:,} bytes.")

    def on_headers_complete(self) -> None:
        self._in_head, self._head_bytes = False, 0
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._in_head = True
        super().on_message_complete()


def resolve(host: str, port: int) -> tuple[socket.AddressFamily, str]:
    """The address to listen on: IPv4, if the name has one."""
    family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    return family, str(address[0])


def url_of(listener: socket.socket) -> str:
    address, port, *_ = listener.getsockname()
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def serve(settings: Settings, listener: socket.socket, announce: Callable[[], None]) -> None:
    """Serve until told to stop. `announce` is called when requests can be answered."""

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            gc.freeze()  # or each full collection walks every module, holding up every request
            announce()

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            app.state.service.notifications.stop()  # or requests with ?wait= would hold this up
            app.state.service.scheduler.close()
            await super().shutdown(sockets)

    app = create_app(settings)
    logs.configure(settings)
    sys.setswitchinterval(SWITCH_SECONDS)
    threadpool_limits(1, "blas")
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        proxy_headers=False,  # the gate must see the real peer
        server_header=False,
        http=Http,
        ws="none",
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    Server(config).run([listener])
