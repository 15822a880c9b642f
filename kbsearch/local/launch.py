"""The command line and files that one OpenSearch node starts from."""

import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from kbsearch.errors import KbsearchError
from kbsearch.local import account
from kbsearch.local.software import Software

# The node takes the first free one. They stay clear of 9200, where people run clusters of their own.
_HTTP_PORTS = "9250-9299"

_LOG_TO_CONSOLE = """\
appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = [%d{ISO8601}][%-5p][%c{1.}] %m%n
rootLogger.level = info
rootLogger.appenderRef.console.ref = console
"""

# What bin/opensearch would pass. That script starts four more JVMs and breaks on a space in a path.
_JVM_OPTIONS = [
    "-Xms1g",
    "-Xmx1g",
    "-Xss1m",
    "-XX:+UseG1GC",
    "-XX:MaxDirectMemorySize=512m",
    "--add-modules=jdk.incubator.vector",
    "-Dfile.encoding=UTF-8",
    "-Djava.awt.headless=true",
    "-Djna.nosys=true",
    "-Dio.netty.noUnsafe=true",
    "-Dio.netty.noKeySetOptimization=true",
    "-Dio.netty.recycler.maxCapacityPerThread=0",
    "-Dio.netty.allocator.numDirectArenas=0",
    "-Dlog4j.shutdownHookEnabled=false",
    "-Dlog4j2.disable.jmx=true",
    "-Dopensearch.distribution.type=tar",
]
_JVM_OPTIONS_BY_MAJOR = {
    "2": [
        "-Djava.locale.providers=SPI,COMPAT",
        "-Djava.security.manager=allow",
        "-Djava.util.concurrent.ForkJoinPool.common.threadFactory="
        "org.opensearch.secure_sm.SecuredForkJoinWorkerThreadFactory",
    ],
    "3": [
        "-Djava.locale.providers=SPI,CLDR",
        "-javaagent:agent/opensearch-agent.jar",
        "-Dorg.apache.lucene.store.MMapDirectory.sharedArenaMaxPermits=1",
    ],
}


def marker(folder: Path) -> str:
    """The argument that tells this folder's engine from every other process."""
    return f"-Dopensearch.path.conf={folder / 'node/config'}"


def ports_file(folder: Path) -> Path:
    return folder / "node/logs/http.ports"


def log_file(folder: Path) -> Path:
    return folder / "engine.log"


def launch(
    software: Software, version: str, folder: Path, overrides: Mapping[str, object] = {}
) -> "subprocess.Popen[bytes]":
    node = folder / "node"
    if not node.exists():
        _lay_out(node)
    _check_access(software.java, node)
    ports_file(folder).unlink(missing_ok=True)
    settings = {
        "cluster.name": "kbsearch-local",
        "discovery.type": "single-node",
        "network.host": "127.0.0.1",
        "http.port": _HTTP_PORTS,
        "transport.port": 0,
        "node.portsfile": "true",
        "path.data": node / "data",
        "path.logs": node / "logs",
        "cluster.default_number_of_replicas": 0,
        # The default percentages would lock a big, fairly full disk that has gigabytes free.
        "cluster.routing.allocation.disk.watermark.low": "500mb",
        "cluster.routing.allocation.disk.watermark.high": "300mb",
        "cluster.routing.allocation.disk.watermark.flood_stage": "200mb",
        **overrides,
    }
    command = [
        str(software.java),
        *_JVM_OPTIONS,
        *_JVM_OPTIONS_BY_MAJOR[version.partition(".")[0]],
        f"-Djava.io.tmpdir={node / 'tmp'}",
        f"-Dopensearch.path.home={software.opensearch}",
        marker(folder),
        *("-cp", "lib/*", "org.opensearch.bootstrap.OpenSearch"),
        *(f"-E{name}={value}" for name, value in settings.items()),
    ]
    with log_file(folder).open("wb") as log:
        return subprocess.Popen(
            command,
            cwd=software.opensearch,
            env={"LC_ALL": "C.UTF-8"},  # The caller's secrets and Java options stay out.
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            **account.as_engine_user(),
        )


def _lay_out(node: Path) -> None:
    """Make the node's private folder aside, so that it appears whole or not at all."""
    draft = Path(tempfile.mkdtemp(dir=node.parent))
    for name in ("config", "data", "logs", "tmp"):
        (draft / name).mkdir()
    (draft / "config/log4j2.properties").write_text(_LOG_TO_CONSOLE)
    for path in (*draft.rglob("*"), draft):
        os.chown(path, *account.engine_ids())
    draft.rename(node)


def _check_access(*paths: Path) -> None:
    for path in paths:
        if subprocess.call(["test", "-x", path], **account.as_engine_user()) != 0:
            raise KbsearchError(
                f"The local engine's user (uid {account.engine_ids()[0]}) cannot reach {path}. "
                "Set KBSEARCH_HOME to a folder that it can enter."
            )
