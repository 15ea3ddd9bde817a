"""Downloads and their cache, in the folder that PyTorch uses, so that what it has fetched is found."""

from __future__ import annotations

import hashlib
import os
import sys
import urllib.request
from typing import Any

from pt2ms.runtime.checkpoints.atomic import _replacing_file

_HUB_SETTINGS: dict[str, str] = {}


def hub_home() -> str:
    """MindSpore has no cache of downloaded weights."""
    cache = os.environ.get("XDG_CACHE_HOME", "~/.cache")
    return os.path.expanduser(os.environ.get("TORCH_HOME", os.path.join(cache, "torch")))


def get_hub_dir() -> str:
    """MindSpore has no cache of downloaded weights."""
    return _HUB_SETTINGS.get("dir") or os.path.join(hub_home(), "hub")


def set_hub_dir(d: Any) -> None:
    """MindSpore has no cache of downloaded weights."""
    _HUB_SETTINGS["dir"] = os.path.expanduser(d)


def _download(url: str, path: Any, algorithm: str, digest_prefix: str | None, announce: bool) -> None:
    if announce:
        print(f"Downloading {url} to {path}", file=sys.stderr)
    digest = hashlib.new(algorithm, usedforsecurity=False)
    request = urllib.request.Request(url, headers={"User-Agent": "ms_compat"})
    with urllib.request.urlopen(request, timeout=60) as response, _replacing_file(path) as stream:
        while piece := response.read(2**20):
            digest.update(piece)
            stream.write(piece)
        if getattr(response, "length", None):  # What was promised and has not come.
            raise OSError(f"The download of {url} broke off.")
        if not digest.hexdigest().startswith(digest_prefix or ""):
            raise RuntimeError(
                f"The hash of {url} is {digest.hexdigest()}, not the expected {digest_prefix}."
            )


def download_url_to_file(url: str, dst: Any, hash_prefix: str | None = None, progress: bool = True) -> None:
    """MindSpore has no downloader. A download that fails leaves no file."""
    _download(url, os.path.expanduser(dst), "sha256", hash_prefix, progress)
