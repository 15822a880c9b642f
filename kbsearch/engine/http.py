"""Reach a cluster by its URL. One plain HTTP client serves every engine and version."""

import base64
import re
import ssl
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import urllib3

from kbsearch.engine.logins import login_for
from kbsearch.engine.refusals import unreachable
from kbsearch.engine.steps import Reply, Request, decode, encode
from kbsearch.errors import EngineError, InputError
from kbsearch.models.cluster import Cluster
from kbsearch.processes import PerProcess

_CONNECT_SECONDS = 5
_READ_SECONDS = 30


class _Host(NamedTuple):
    origin: str
    prefix: str


class HttpTransport:
    def __init__(self, cluster: Cluster) -> None:
        urls = [_parse(url) for url in re.split(r",\s*(?=https?://)", _url_of(cluster))]
        self._login = login_for(cluster, urls[0].auth)
        if cluster.ca_file and not Path(cluster.ca_file).is_file():
            raise InputError(f"There is no CA file at {cluster.ca_file!r}. Check the path.")
        self._ca_file = cluster.ca_file or None
        self._hosts = [_Host(f"{url.scheme}://{url.netloc}", (url.path or "").rstrip("/")) for url in urls]
        self._pools = PerProcess(partial(_pools_for, self._hosts, self._ca_file))
        self._current = 0

    def send(self, request: Request) -> Reply:
        """Stays with one host until it fails, then goes on to the next."""
        for tries_left in reversed(range(len(self._hosts))):
            host = self._hosts[at := self._current]
            address = host.origin + host.prefix
            try:
                return self._send_to(host, request)
            except urllib3.exceptions.SSLError as error:
                cause = error.args[0]
                # A connection that is cut in mid-stream is no fault of the certificate's.
                if isinstance(cause, ssl.SSLEOFError | ssl.SSLZeroReturnError):
                    raise unreachable(error, f"the cluster at {address}") from None
                raise self._insecure(address, cause) from None
            except urllib3.exceptions.HTTPError as error:
                self._current = (at + 1) % len(self._hosts)
                # After any other failure, the request may have been carried out.
                if not (tries_left and isinstance(error, urllib3.exceptions.ConnectTimeoutError)):
                    raise unreachable(error, f"the cluster at {address}") from None
        raise AssertionError("There is always a host.")

    def close(self) -> None:
        """Close this process's connections. A later request opens new ones."""
        for pool in (self._pools.discard() or {}).values():
            pool.close()

    def _send_to(self, host: _Host, request: Request) -> Reply:
        target = host.prefix + request.path + (f"?{urlencode(request.params)}" if request.params else "")
        body = encode(request.body) if isinstance(request.body, dict) else request.body
        headers = {"accept": "application/json", "content-type": request.content_type}
        seconds = request.timeout or _READ_SECONDS
        response = self._pools.get()[host].urlopen(
            request.method,
            target,
            body=body,
            headers=headers | self._login.headers(request.method, host.origin + target, body),
            redirect=False,
            timeout=urllib3.Timeout(connect=min(_CONNECT_SECONDS, seconds), read=seconds),
        )
        return Reply(response.status, decode(response.data), from_elasticsearch="x-elastic-product" in response.headers)

    def _insecure(self, address: str, error: object) -> EngineError:
        cause = getattr(error, "verify_message", None) or getattr(error, "reason", error)
        advice = (
            f"that {self._ca_file!r} is the CA that signed its certificate for this host name"
            if self._ca_file
            else "name its CA file with KBSEARCH_CA_FILE or Cluster(ca_file=)"
        )
        return EngineError(f"No secure connection to {address}: {cause}. Check that it speaks HTTPS, and {advice}.")


def _pools_for(hosts: list[_Host], ca_file: str | None) -> dict[_Host, urllib3.HTTPConnectionPool]:
    context = None
    if ca_file:
        # Python 3.13 refuses a CA with no key usage, which is how Elasticsearch made its own until April 2025.
        # The caller has chosen to trust this one. The chain, its dates and the host name are still checked.
        context = urllib3.util.ssl_.create_urllib3_context()
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    pools = urllib3.PoolManager(len(hosts), maxsize=32, retries=False, ca_certs=ca_file, ssl_context=context)
    return {host: pools.connection_from_url(host.origin) for host in hosts}


def _url_of(cluster: Cluster) -> str:
    if not cluster.cloud_id:
        return cluster.url or ""
    if cluster.url:
        raise InputError("Both a URL and a cloud id name the cluster. Give one.")
    try:
        domain, deployment, *_ = base64.b64decode(cluster.cloud_id.rpartition(":")[2]).decode().split("$")
    except ValueError:
        raise InputError("The cloud id is not valid. Copy it again from the Elastic Cloud console.") from None
    host, _, port = domain.partition(":")
    return f"https://{deployment}.{host}:{port or 443}"


def _parse(url: str) -> urllib3.util.Url:
    try:
        parts = urllib3.util.parse_url(url.strip())
    except ValueError:
        parts = urllib3.util.Url()
    # An @ past the host means that part of a password was read as the host.
    if parts.scheme not in ("http", "https") or not parts.host or "@" in parts._replace(auth=None).url:
        raise InputError(
            "The cluster URL is empty or not valid. Write it as https://user:password@host:9200, "
            "with any / ? # or @ in the password percent-encoded."
        )
    return parts
