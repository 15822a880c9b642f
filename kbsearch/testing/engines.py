"""Start and stop the engine for a test run. A record of plain strings describes it."""

import shutil
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import docker
import urllib3

from kbsearch import local as local_engine
from kbsearch.errors import KbsearchError

DEFAULT_IMAGE = f"opensearchproject/opensearch:{local_engine.DEFAULT_VERSION}"
START_SECONDS = 180
_LOG_LINES = 40
_LOOPBACK = ("localhost", "127.0.0.1")

_COMMON = {"discovery.type": "single-node", "cluster.routing.allocation.disk.threshold_enabled": "false"}
_HEAP = "-Xms1g -Xmx1g"
_ELASTICSEARCH = {**_COMMON, "xpack.security.enabled": "false", "ES_JAVA_OPTS": _HEAP}
# From 2.12 the demo set-up demands an admin password, even with security off.
_OPENSEARCH = {
    **_COMMON,
    "DISABLE_SECURITY_PLUGIN": "true",
    "DISABLE_INSTALL_DEMO_CONFIG": "true",
    "OPENSEARCH_JAVA_OPTS": _HEAP,
}


def start_engine(url: str | None, image: str | None, local: str | None) -> dict[str, str]:
    if url:
        return {"description": f"the cluster at {url.rpartition('@')[2]}"}
    if image or (not local and _docker_is_running()):
        return _start_container(image or DEFAULT_IMAGE)
    return _start_local(local or local_engine.DEFAULT_VERSION)


def stop_engine(record: dict[str, str]) -> None:
    if "container" in record:
        with closing(docker.from_env()) as client, suppress(docker.errors.NotFound):
            client.containers.get(record["container"]).remove(force=True, v=True)
    if "folder" in record:
        local_engine.stop(Path(record["folder"]))
        shutil.rmtree(record["folder"])


def _start_local(version: str) -> dict[str, str]:
    folder = Path(tempfile.mkdtemp(prefix="kbsearch-engine-"))
    folder.chmod(0o711)  # Under root, the engine runs as another user.
    try:
        url = local_engine.start(folder, version=version).url
    except BaseException:
        local_engine.stop(folder)
        raise
    return {"url": url, "folder": str(folder), "description": f"a throwaway local OpenSearch {version}"}


def _docker_is_running() -> bool:
    try:
        with closing(docker.from_env(timeout=5)) as client:
            return bool(client.ping())
    except (docker.errors.DockerException, OSError):
        return False


def _start_container(image: str) -> dict[str, str]:
    from testcontainers.core.config import ConnectionMode
    from testcontainers.core.container import DockerContainer

    try:
        container = DockerContainer(image)
        client = container.get_docker_client()
        # The engine has no password, so it is published on loopback unless the tests could not reach it there.
        is_near = client.get_connection_mode() is ConnectionMode.docker_host and client.host() in _LOOPBACK
        container.ports["9200"] = ("127.0.0.1", None) if is_near else None  # type: ignore[assignment]
        for name, value in (_ELASTICSEARCH if "elasticsearch" in image else _OPENSEARCH).items():
            container.with_env(name, value)
        container.start()
    except (docker.errors.DockerException, OSError) as error:
        raise KbsearchError(f"Could not start {image}: {error}. Check Docker and the image's name.") from None
    running = container.get_wrapped_container()
    record = {"container": str(running.id), "description": f"a container of {image}"}
    deadline = time.monotonic() + START_SECONDS
    try:
        while running.status != "exited" and time.monotonic() < deadline:
            if published := running.ports.get("9200/tcp"):
                port = published[0]["HostPort"] if client.get_connection_mode().use_mapped_port else 9200
                url = f"http://{container.get_container_host_ip()}:{port}"
                if _is_ready(url):
                    return {**record, "url": url}
            time.sleep(0.3)
            running.reload()
        outcome = "exited" if running.status == "exited" else f"was not ready after {START_SECONDS} s"
        log = running.logs(tail=_LOG_LINES).decode(errors="replace")
        raise KbsearchError(f"The container of {image} {outcome}. Its log ends:\n{log}")
    except BaseException:
        stop_engine(record)
        raise


def _is_ready(url: str) -> bool:
    with urllib3.PoolManager(retries=False, timeout=5) as http, suppress(urllib3.exceptions.HTTPError):
        return http.request("GET", f"{url}/_cluster/health?wait_for_status=yellow&timeout=2s").status == 200
    return False
