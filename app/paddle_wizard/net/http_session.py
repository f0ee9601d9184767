"""The wizard's set-up of requests. That takes long to import, so this is loaded only when a request is near."""

import io
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit

import requests
import truststore
import urllib3

from paddle_wizard import __version__
from paddle_wizard.model.addresses import local_path
from paddle_wizard.net import proxies
from paddle_wizard.net.certificates import certificates_in
from paddle_wizard.net.download_errors import NetworkError


def login_in(url: str) -> requests.auth.HTTPBasicAuth:
    # In UTF-8, as uv sends it. Given text, requests fails on a Chinese character, and quotes it.
    parts = urlsplit(url)
    return requests.auth.HTTPBasicAuth(unquote_to_bytes(parts.username or ""), unquote_to_bytes(parts.password or ""))


class HttpSession(requests.Session):
    """Chooses the proxy for each request, also after a redirect."""

    def __init__(self, setting: str, certificate_files: Sequence[str]) -> None:
        # The system's certificates, so that a company's own authority is trusted.
        truststore.inject_into_ssl()
        super().__init__()
        self._setting = setting
        self.mount("file://", _LocalFiles())
        if certificates := certificates_in(certificate_files):
            self.mount("https://", _MoreAuthorities(certificates))
        self.hooks["response"].append(_skip_body_of_redirect)
        self.headers["User-Agent"] = f"paddle-wizard/{__version__}"

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        proxy = proxies.proxy_for(str(request.url), self._setting)
        options["proxies"] = {"all": proxy} if proxy else {}
        return super().send(request, **options)

    def rebuild_proxies(self, prepared_request: requests.PreparedRequest, proxies: Any) -> dict[str, str]:
        return {}

    def explain(self, url: str, error: Exception) -> NetworkError:
        # After a time-out the user has waited long enough.
        quick = isinstance(error, requests.ConnectionError) and not isinstance(error, requests.Timeout)
        if "CERTIFICATE_VERIFY_FAILED" in str(error) or "TLS CA certificate" in str(error):
            return NetworkError(url, "tls", str(error))
        if isinstance(error, requests.TooManyRedirects):
            return NetworkError(url, "redirects", str(error))
        if isinstance(error, requests.exceptions.SSLError):
            # Filters break off handshakes at random.
            return NetworkError(url, "tls", str(error), retry="EOF" in str(error))
        if isinstance(error, requests.exceptions.ProxyError) or re.search("SOCKS|proxy URL", str(error)):
            return NetworkError(url, "proxy", str(error), proxy=proxies.proxy_for(url, self._setting))
        return NetworkError(url, "connect", str(error), retry=quick)


def _skip_body_of_redirect(response: requests.Response, **_options: Any) -> None:
    """requests would read it into memory, however long it is."""
    if response.is_redirect:
        response.raw.close()


class _MoreAuthorities(requests.adapters.HTTPAdapter):
    def __init__(self, certificates: str) -> None:
        super().__init__()
        self._certificates = certificates

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*args, **kwargs)
        return host, {**pool, "ca_cert_data": self._certificates}


class _LocalFiles(requests.adapters.BaseAdapter):
    """Serves an index that is a folder, as pip and uv do."""

    def send(self, request: requests.PreparedRequest, *args: Any, **kwargs: Any) -> requests.Response:
        response = requests.Response()
        response.url, response.request = str(request.url), request
        path = local_path(response.url)
        path = path / "index.html" if path.is_dir() else path
        response.status_code = 200 if path.is_file() else 404
        if response.ok:
            response.headers["Content-Length"] = str(path.stat().st_size)
        response.raw = urllib3.HTTPResponse(path.open("rb") if response.ok else io.BytesIO(), preload_content=False)
        return response

    def close(self) -> None:
        pass
