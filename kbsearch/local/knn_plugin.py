"""Add OpenSearch's own k-NN plugin, which conda-forge's build lacks."""

import hashlib
import io
import shutil
import urllib.request
import zipfile
from pathlib import Path

from kbsearch.local import account
from kbsearch.progress import OnProgress

_URL = "https://repo.maven.apache.org/maven2/org/opensearch/plugin/opensearch-knn/{0}.0/opensearch-knn-{0}.0.zip"
_SHA256 = {
    "3.5.0": "99fdf3ac9ef95974e276298b83a58532bf21ba13bd5fd96a4b59465b7e613309",
    "2.19.1": "eab8c9818865bc035212eab5068cdacae164baa09d4c152f49b736d6f6b0e85c",
}


def ensure_knn_plugin(opensearch: Path, version: str, progress: OnProgress) -> None:
    """Keyword search does without it, so a failed download is only reported, and tried at the next start."""
    plugin, draft = opensearch / "plugins/opensearch-knn", opensearch / "opensearch-knn.partial"
    if plugin.exists() or version not in _SHA256:
        return
    progress("Installing the k-NN plugin", 0, None)
    try:
        with urllib.request.urlopen(_URL.format(version), timeout=20) as response:
            archive = response.read()
    except OSError:
        archive = b""
    if hashlib.sha256(archive).hexdigest() != _SHA256[version]:
        progress("Going on without vectors: the k-NN plugin did not arrive intact from Maven Central", 0, None)
        return
    shutil.rmtree(draft, ignore_errors=True)
    zipfile.ZipFile(io.BytesIO(archive)).extractall(draft)
    account.share(draft)
    draft.rename(plugin)
