"""Reach a cluster by its URL. One plain HTTP client serves every engine and version."""

import base64
import hashlib
import itertools
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeAlias
from urllib.parse import unquote, urlencode

import urllib3

from kbsearch.engine.calls import unreachable
from kbsearch.engine.steps import Reply, Request, decode, encode
from kbsearch.errors import AccessError, EngineError, InputError, needs_extra
from kbsearch.models.cluster import Cluster

# From the method, the URL and the body, the headers that log in.
_Login: TypeAlias = Callable[[str, str, bytes | None], dict[str, str]]

_CONNECT_SECONDS = 5
_READ_SECONDS = 30


class _Host(NamedTuple):
    origin: str
    prefix: str
    pool: urllib3.HTTPConnectionPool


class HttpTransport:
    def __init__(self, cluster: Cluster) -> None:
        urls = [_parse(url) for url in re.split(r",\s*(?=https?://)", _url_of(cluster))]
        self._login = _login_for(cluster, urls[0].auth)
        self._turn = itertools.count()
        self._current = next(self._turn)
        if cluster.ca_file and not Path(cluster.ca_file).is_file():
            raise InputError(f"There is no CA file at {cluster.ca_file!r}. Check the path.")
        pools = urllib3.PoolManager(len(urls), maxsize=32, retries=False, ca_certs=cluster.ca_file or None)
        self._hosts = [
            _Host(f"{url.scheme}://{url.netloc}", (url.path or "").rstrip("/"), pools.connection_from_url(url.url))
            for url in urls
        ]

    def send(self, request: Request) -> Reply:
        """Stays with one host until it fails, then goes on to the next."""
        for tries_left in reversed(range(len(self._hosts))):
            host = self._hosts[self._current % len(self._hosts)]
            address = host.origin + host.prefix
            try:
                return self._send_to(host, request)
            except urllib3.exceptions.SSLError as error:
                cause = getattr(error.args[0], "verify_message", None) or getattr(error.args[0], "reason", error)
                raise EngineError(
                    f"No secure connection to {address}: {cause}. Check that it speaks HTTPS, and name its "
                    "CA file with KBSEARCH_CA_FILE or Cluster(ca_file=)."
                ) from None
            except urllib3.exceptions.HTTPError as error:
                self._current = next(self._turn)
                # After any other failure, the request may have been carried out.
                if not (tries_left and isinstance(error, urllib3.exceptions.ConnectTimeoutError)):
                    raise unreachable(error, f"the cluster at {address}") from None
        raise AssertionError("There is always a host.")

    def _send_to(self, host: _Host, request: Request) -> Reply:
        target = host.prefix + request.path + (f"?{urlencode(request.params)}" if request.params else "")
        body = encode(request.body) if isinstance(request.body, dict) else request.body
        headers = {"accept": "application/json", "content-type": request.content_type}
        response = host.pool.urlopen(
            request.method,
            target,
            body=body,
            headers=headers | self._login(request.method, host.origin + target, body),
            redirect=False,
            timeout=urllib3.Timeout(connect=_CONNECT_SECONDS, read=request.timeout or _READ_SECONDS),
        )
        return Reply(response.status, decode(response.data), from_elasticsearch="x-elastic-product" in response.headers)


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


def _login_for(cluster: Cluster, from_url: str | None) -> _Login:
    name_in_url, _, password_in_url = (unquote(part) for part in (from_url or "").partition(":"))
    username, password = name_in_url or cluster.username, password_in_url or cluster.password
    if sum(map(bool, (username, cluster.api_key, cluster.aws_region))) > 1 or bool(username) != bool(password):
        raise InputError("Give one way to log in: a user name with its password, an API key, or an AWS region.")
    if cluster.aws_region:
        return _signing(cluster.aws_region)
    headers = {}
    if username:
        headers["authorization"] = f"Basic {_base64(f'{username}:{password}')}"
    elif key := (cluster.api_key or "").strip():
        if not re.fullmatch(r"[!-~]+", key):
            raise InputError("The API key holds a space or a stray character. Copy it again.")
        headers["authorization"] = f"ApiKey {_base64(key) if ':' in key else key}"
    return lambda method, url, body: headers


def _base64(text: str) -> str:
    return base64.b64encode(text.encode(errors="surrogateescape")).decode()


def _signing(region: str) -> _Login:
    with needs_extra("aws", "Signing requests for AWS"):
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest
        from botocore.exceptions import BotoCoreError, ClientError
        from botocore.session import Session
    session = Session()

    def sign(method: str, url: str, body: bytes | None) -> dict[str, str]:
        try:
            credentials = (found := session.get_credentials()) and found.get_frozen_credentials()
        except (BotoCoreError, ClientError) as error:
            raise AccessError(f"AWS gave no credentials ({type(error).__name__}). Log in to AWS again.") from None
        if not credentials:
            raise AccessError("No AWS credentials were found. Set AWS_PROFILE, or the AWS_ACCESS_KEY_ID pair.")
        content = {"x-amz-content-sha256": hashlib.sha256(body or b"").hexdigest()}
        request = AWSRequest(method, url, data=body, headers=content)
        SigV4Auth(credentials, "aoss" if ".aoss." in url else "es", region).add_auth(request)
        return dict(request.headers)

    return sign
