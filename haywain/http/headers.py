"""The User-Agent, login and configured headers of a source, and which hosts get them."""

from base64 import b64encode
from collections.abc import Iterable
from urllib.parse import quote, urlsplit

from haywain import __version__
from haywain.config.connection import Connection, secret
from haywain.errors import ConfigError
from haywain.http.addresses import host_of


class RequestHeaders:
    def __init__(self, settings: Connection, urls: Iterable[str]) -> None:
        self._origins = {(urlsplit(url).scheme, host_of(url)) for url in urls}
        self._public = {"User-Agent": f"Haywain/{__version__}"}
        if settings.contact:
            contact = quote(settings.contact, safe=" @:/+<>,;=?&")
            self._public = {"User-Agent": f"Haywain/{__version__} ({contact})", "From": contact}
        from_environment = {name: secret(variable) for name, variable in settings.headers_env.items()}
        self._secrets = list(from_environment.values())
        self._private = settings.headers | from_environment
        password = ""
        if settings.username:
            password = secret(settings.password_env) if settings.password_env else ""
            login = b64encode(f"{settings.username}:{password}".encode()).decode()
            self._private["Authorization"] = f"Basic {login}"
            self._secrets += [login, password]
        self._secrets += [value.rpartition(" ")[2] for value in from_environment.values()]  # after "Bearer"
        # A password that is a plain word may be in a record in its own right.
        self.distinctive = [one for one in self._secrets if not (one == password and one.isalpha())]
        for name, value in self._private.items():
            if not (name + value).isascii() or not (name + value).isprintable() or value != value.strip():
                raise ConfigError(
                    f"the header '{name}' must be one line of ASCII, with no space at its ends."
                )

    def for_url(self, url: str) -> dict[str, str]:
        return self._public | self._private if self.is_own(url) else dict(self._public)

    def is_own(self, url: str) -> bool:
        """Headers, logins and keys go to the source's own hosts alone, and never from https to http."""
        return bool({(urlsplit(url).scheme, host_of(url)), ("http", host_of(url))} & self._origins)

    def redact(self, text: str) -> str:
        """Removes secrets from a server's text, which may echo the request."""
        for value in filter(None, self._secrets):
            text = text.replace(value, "[secret]").replace(quote(value, safe=""), "[secret]")
        return text
