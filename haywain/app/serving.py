"""What the commands that answer HTTP have in common."""

from typing import Any

from waitress.server import BaseWSGIServer, create_server

from haywain.errors import HaywainError


class Server:
    """Waitress, bound to its port. With several addresses, as `localhost` may have, each has a listener."""

    def __init__(self, app: Any, host: str, port: int, **options: Any) -> None:
        self.sockets: dict[int, Any] = {}
        try:
            server = create_server(app, self.sockets, host=host, port=port, ident="haywain", **options)
        except (OSError, ValueError) as error:
            raise HaywainError(f"Cannot listen on {host}, port {port} ({error}); choose another.") from None
        self.run = server.run  # until Ctrl-C
        self.listeners: list[Any] = [one for one in self.sockets.values() if isinstance(one, BaseWSGIServer)]
        names = [(one.effective_host, one.effective_port) for one in self.listeners]
        self.urls = [f"http://{f'[{name}]' if ':' in name else name}:{number}" for name, number in names]
