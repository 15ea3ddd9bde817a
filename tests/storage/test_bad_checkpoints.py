"""Damaged, foreign and hostile files get a CheckpointError, within the reader's limits."""

import argparse
import io
import json
import os
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

from pt2ms.runtime.checkpoints.loading import load
from pt2ms.runtime.checkpoints.source import CheckpointError
from pt2ms.weights import convert_weights


def zipped(pickled, **records):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {"data.pkl": pickled, "data/0": bytes(16), **records}.items():
            archive.writestr(f"archive/{name}", content)
    return stream.getvalue()


def tensor_over_four_floats(offset, shape, strides):
    layout = b"".join(pickle.dumps(part, 2)[2:-1] for part in (offset, shape, strides))
    storage = b"(U\x07storagectorch\nFloatStorage\nU\x010U\x03cpuK\x04tQ"
    return zipped(b"ctorch._utils\n_rebuild_tensor_v2\n(" + storage + layout + b"tR.")


def safetensors_with(**entry):
    header = json.dumps({"w": {"dtype": "F32", "shape": [1], "data_offsets": [0, 4], **entry}}).encode()
    return len(header).to_bytes(8, "little") + header + bytes(4)


BAD_FILES = {
    "empty": (b"", "is empty"),
    "web page": (b"<!DOCTYPE html><html>", "not a .pth"),
    "plain pickle": (pickle.dumps({"a": 1}), "not a .pth"),
    "LFS pointer": (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    "TorchScript": (zipped(b"N.", **{"constants.pkl": b""}), "TorchScript"),
    "big-endian": (zipped(b"N.", byteorder=b"big"), "big-endian"),
    "offset past the end": (tensor_over_four_floats(1, (4,), (1,)), "outside its storage"),
    "stride past the end": (tensor_over_four_floats(0, (2,), (4,)), "outside its storage"),
    "negative stride": (tensor_over_four_floats(0, (2,), (-1,)), "impossible"),
    "one value made into many": (tensor_over_four_floats(0, (2**40,), (0,)), "expands"),
    "huge bytes": (zipped(b"\x8e" + (2**50).to_bytes(8, "little")), "truncated"),
    "huge bytearray": (zipped(b"c__builtin__\nbytearray\nJ\xff\xff\xff\x7f\x85R."), "damaged"),
    "list of a huge range": (
        zipped(b"c__builtin__\nlist\nc__builtin__\nrange\nJ\xff\xff\xff\x7f\x85R\x85R."),
        "found range",
    ),
    "deep key": (zipped(b"})" + b"\x85" * 50_000 + b"Ns."), "too large"),
    "doubling key": (zipped(b"})" + b"q\x00h\x00\x86" * 80 + b"Ns."), "too large"),
    "attribute of a class": (zipped(b"cargparse\nNamespace\n}U\x01aNsb."), "damaged"),
    "method of a dictionary": (
        zipped(b"ccollections\nOrderedDict\n)R}U\x05itemsNsb."),
        "replaces the method",
    ),
    "method of a namespace": (
        zipped(b"cargparse\nNamespace\n)R}U\x06extendcnumpy\nndarray\nsbK\x01a."),
        "found Namespace",
    ),
    "factory of a dictionary": (zipped(b"ccollections\ndefaultdict\ncnumpy\nndarray\n\x85R."), "factory"),
    "call of a value": (zipped(b"cnumpy\nndarray\nK\x01\x85R."), "allow-list"),
    "structured array": (zipped(pickle.dumps(np.zeros(1, "f4,O"), 2)), "not supported"),
    "operator that loads a library": (zipped(b"cmindspore.ops\nCustom\n."), "allow-list"),
    "safetensors past the end": (safetensors_with(data_offsets=[0, 2**40]), "truncated"),
    "safetensors of another shape": (safetensors_with(shape=[2**30]), "has 4 bytes"),
    "safetensors of an unknown type": (safetensors_with(dtype="F8_E4M3"), "not supported"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_named_with_its_fault(name, tmp_path):
    content, fault = BAD_FILES[name]
    (tmp_path / "bad.pth").write_bytes(content)
    with pytest.raises(CheckpointError, match=f"bad.pth: .*{fault}"):
        load(tmp_path / "bad.pth")


def test_the_crafted_files_are_sound_but_for_their_fault():
    assert load(io.BytesIO(tensor_over_four_floats(1, (3,), (1,)))).tolist() == [0, 0, 0]
    assert load(io.BytesIO(safetensors_with()))["w"].tolist() == [0]
    assert load(io.BytesIO(zipped(b"K\x07r\xff\xff\xff\xff."))) == 7  # A far memo slot costs nothing.


@pytest.mark.parametrize("zip_layout", [True, False])
def test_code_in_a_file_is_not_run(tmp_path, zip_layout):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save(MakesFolder(), tmp_path / "a.pth", _use_new_zipfile_serialization=zip_layout)
    with pytest.raises(CheckpointError, match=r"mkdir.*not on the allow-list"):
        load(tmp_path / "a.pth", weights_only=False, pickle_module=pickle)
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def samples(tmp_path):
    weights = {"w": torch.arange(6.0).reshape(2, 3), "n": torch.tensor(3)}
    rich = {"model": weights, "t": weights["w"].T, "args": argparse.Namespace(a={1}), "best": np.ones(2)}
    torch.save(rich, tmp_path / "zip.pth")
    torch.save(rich, tmp_path / "legacy.pth", _use_new_zipfile_serialization=False)
    safetensors.torch.save_file(weights, tmp_path / "a.safetensors")
    convert_weights(tmp_path / "zip.pth", tmp_path / "a.ckpt")
    return tmp_path


@pytest.mark.parametrize("name", ["zip.pth", "legacy.pth", "a.safetensors"])
def test_every_truncation_is_refused(samples, name):
    content = (samples / name).read_bytes()
    for length in range(0, len(content), 3):
        with pytest.raises(CheckpointError):
            load(io.BytesIO(content[:length]))


def test_mutated_files_stay_within_the_caps(samples):
    fuzzer = Path(__file__).with_name("fuzz_checkpoints.py")
    run = subprocess.run([sys.executable, fuzzer, "4000", *sorted(samples.iterdir())], capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    assert all(json.loads(run.stdout).values())  # Some were read and some refused.
