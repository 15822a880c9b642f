"""The headers that log in to a cluster."""

import base64
import hashlib
import re
from typing import Any
from urllib.parse import unquote

from kbsearch.errors import AccessError, InputError, needs_extra
from kbsearch.models.cluster import Cluster
from kbsearch.processes import PerProcess


class FixedLogin:
    """A password, an API key, or nothing."""

    def __init__(self, authorization: str | None = None) -> None:
        self._headers = {"authorization": authorization} if authorization else {}

    def headers(self, method: str, url: str, body: bytes | None) -> dict[str, str]:
        return self._headers


class AwsLogin:
    """Signs each request with the usual AWS credentials."""

    def __init__(self, region: str) -> None:
        with needs_extra("aws", "Signing requests for AWS"):
            from botocore.session import Session
        self._region = region
        self._session: PerProcess[Any] = PerProcess(Session)

    def headers(self, method: str, url: str, body: bytes | None) -> dict[str, str]:
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            credentials = (found := self._session.get().get_credentials()) and found.get_frozen_credentials()
        except (BotoCoreError, ClientError) as error:
            raise AccessError(f"AWS gave no credentials ({type(error).__name__}). Log in to AWS again.") from None
        if not credentials:
            raise AccessError("No AWS credentials were found. Set AWS_PROFILE, or the AWS_ACCESS_KEY_ID pair.")
        content = {"x-amz-content-sha256": hashlib.sha256(body or b"").hexdigest()}
        request = AWSRequest(method, url, data=body, headers=content)
        SigV4Auth(credentials, "aoss" if ".aoss." in url else "es", self._region).add_auth(request)
        return dict(request.headers)


def login_for(cluster: Cluster, from_url: str | None) -> FixedLogin | AwsLogin:
    name_in_url, _, password_in_url = (unquote(part) for part in (from_url or "").partition(":"))
    username, password = name_in_url or cluster.username, password_in_url or cluster.password
    if sum(map(bool, (username, cluster.api_key, cluster.aws_region))) > 1 or bool(username) != bool(password):
        raise InputError("Give one way to log in: a user name with its password, an API key, or an AWS region.")
    if cluster.aws_region:
        return AwsLogin(cluster.aws_region)
    if username:
        return FixedLogin(f"Basic {_base64(f'{username}:{password}')}")
    if key := (cluster.api_key or "").strip():
        if not re.fullmatch(r"[!-~]+", key):
            raise InputError("The API key holds a space or a stray character. Copy it again.")
        return FixedLogin(f"ApiKey {_base64(key) if ':' in key else key}")
    return FixedLogin()


def _base64(text: str) -> str:
    return base64.b64encode(text.encode(errors="surrogateescape")).decode()
