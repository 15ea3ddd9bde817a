"""Pretrained weights by URL."""

from __future__ import annotations

import io
import os
import re
import urllib.parse
import zipfile
from typing import Any

from pt2ms.runtime.checkpoints.downloads import download_url_to_file, get_hub_dir
from pt2ms.runtime.checkpoints.loading import load
from pt2ms.runtime.checkpoints.reader import _opened_checkpoint
from pt2ms.runtime.checkpoints.source import _read_buffer

HASH_REGEX = re.compile(r"-([a-f0-9]*)\.")


def urlparse(url: str, scheme: str = "", allow_fragments: bool = True) -> urllib.parse.ParseResult:
    """Some code imports the standard library's function through `torch.hub`."""
    return urllib.parse.urlparse(url, scheme, allow_fragments)


def _unwrapped_checkpoint(path: str) -> Any:
    """Early downloads were a zip file around one checkpoint."""
    with _opened_checkpoint(path) as source:
        if source.stream.read(4) == b"PK\x03\x04":
            archive = zipfile.ZipFile(source.stream)
            members = archive.infolist()
            if len(members) == 1:
                source.allowance.spend(members[0].file_size)
                return io.BytesIO(_read_buffer(archive.open(members[0]), members[0].file_size))
    return path


def load_state_dict_from_url(
    url: str,
    model_dir: Any = None,
    map_location: Any = None,
    progress: bool = True,
    check_hash: bool = False,
    file_name: str | None = None,
    weights_only: bool = False,
) -> Any:
    """MindSpore neither downloads weights nor reads PyTorch's."""
    folder = os.path.join(get_hub_dir(), "checkpoints") if model_dir is None else model_dir
    name = file_name or os.path.basename(urlparse(url).path)
    path = os.path.join(folder, name)
    if not os.path.exists(path):
        os.makedirs(folder, exist_ok=True)
        hash_in_name = HASH_REGEX.search(name) if check_hash else None
        download_url_to_file(url, path, hash_in_name[1] if hash_in_name else None, progress)
    return load(_unwrapped_checkpoint(path))
