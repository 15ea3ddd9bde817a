"""`load` and `save` against files that PyTorch, safetensors and MindSpore write and read."""

import argparse
import collections
import dataclasses
import datetime
import io
import os
import pathlib
import pickle
import struct
import tarfile
import zipfile

import mindspore
import numpy as np
import pytest
import safetensors.torch
import torch
from mindspore import Parameter, Tensor, nn, ops

from pt2ms.runtime.checkpoints import loading, saving
from pt2ms.runtime.checkpoints.loading import load, safe_globals
from pt2ms.runtime.checkpoints.saving import save
from pt2ms.runtime.checkpoints.source import CheckpointError

DTYPES = [
    *("float32", "float64", "float16", "bfloat16", "int64", "int32", "int16", "int8"),
    *("uint8", "uint16", "uint32", "uint64", "bool", "complex64", "complex128"),
]


def described(value):
    """Nested data of either framework, in a form that == compares exactly."""
    if isinstance(value, torch.Tensor):
        plain = value.detach().resolve_conj()
        return isinstance(value, torch.nn.Parameter), described(value.dtype), plain.shape, plain.tolist()
    if isinstance(value, Tensor):
        array = value.asnumpy().astype("f4") if value.dtype == mindspore.bfloat16 else value.asnumpy()
        return isinstance(value, Parameter), described(value.dtype), value.shape, array.tolist()
    if isinstance(value, (torch.dtype, mindspore.Type)):
        return str(value).lower().removeprefix("torch.")
    if isinstance(value, torch.device):
        return str(value)
    if isinstance(value, (np.ndarray, np.generic)):
        return type(value), value.dtype, value.shape, value.tolist()
    if isinstance(value, dict):
        return type(value), [(key, described(item)) for key, item in value.items()]
    if type(value) in (list, tuple):
        return type(value), [described(item) for item in value]
    return value


def saved_by_pytorch(value, **options):
    stream = io.BytesIO()
    torch.save(value, stream, **options)
    stream.seek(0)
    return stream


def saved_by_us(value):
    stream = io.BytesIO()
    save(value, stream)
    stream.seek(0)
    return stream


def plain_data():
    return {
        "numbers": [3, -(2**70), 0.1, True, None, 1 + 2j],
        "text": ("模型", b"\xff\x00", b"", bytearray(b"ab")),
        (1, "tuple key"): {frozenset([1]), 2},
        "args": argparse.Namespace(lr=0.1, out=pathlib.Path("runs/a"), when=datetime.datetime(2020, 1, 2, 3)),
        "containers": [
            collections.Counter({30: 1}),
            collections.defaultdict(list, a=[1]),
            collections.deque([1, 2], 5),
            range(1, 9, 2),
        ],
        "numpy": [np.float64(0.5), np.int32(3), np.bool_(True), np.str_(""), np.arange(6).reshape(2, 3).T],
        "more numpy": [np.array(["a", "bc"]), np.array([{"a": 1}, None]), np.zeros((0, 2))],
        "random state": np.random.RandomState(0).get_state(),
    }


def pytorch_checkpoint(dtypes=DTYPES):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.BatchNorm1d(3))
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.randn(4, 2)).square().sum().backward()
    optimizer.step()
    base = torch.arange(24.0).reshape(2, 3, 4)
    return {
        "model": model.state_dict(),
        "optimizer": optimizer.state_dict(),
        "types": [torch.arange(3).to(getattr(torch, name)) for name in dtypes],
        "views": [base[1], base.permute(2, 0, 1), base[:, 1, ::2], base[0, 0, 1].expand(2, 2), base[:0]],
        "others": [torch.tensor(2.5), model[0].weight, torch.nn.Buffer(torch.ones(1)), torch.float16],
        "device": torch.device("cuda", 1),
        "conjugate": torch.tensor([1 + 2j]).conj(),
        **plain_data(),
    }


@pytest.mark.parametrize("protocol", [2, 4, 5])
@pytest.mark.parametrize("zipped", [True, False])
def test_reads_what_pytorch_wrote(zipped, protocol):
    original = pytorch_checkpoint()
    if not zipped:  # PyTorch cannot read these back from its older layout either.
        original["types"] = [tensor for tensor in original["types"] if tensor.dtype.is_signed]
    loaded = load(saved_by_pytorch(original, _use_new_zipfile_serialization=zipped, pickle_protocol=protocol))
    assert described(loaded) == described(original)
    assert loaded["model"]._metadata == original["model"]._metadata


def test_reads_the_tar_layout_of_the_first_model_zoo(tmp_path):
    def pickled(*values):
        return b"".join(pickle.dumps(value, 2) for value in values)

    values = struct.pack("<q6f", 6, *range(6))
    members = {
        "storages": pickled(1, (7, "cpu", torch.FloatStorage)) + values + pickled([(8, 7, 1, 5)]),
        "tensors": pickled(1, (9, 8, torch.FloatTensor)) + struct.pack("<6q", 2, 2, 2, 1, 2, 1),
        "pickle": b"\x80\x02}U\x01wctorch.nn.parameter\nParameter\n)R(U\x019QNN\x88\x89tbs.",
    }
    with tarfile.open(tmp_path / "old.pth", "w", format=tarfile.PAX_FORMAT) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.mtime = len(content), 1.5
            archive.addfile(member, io.BytesIO(content))
    expected = torch.load(tmp_path / "old.pth", weights_only=False)
    assert described(load(tmp_path / "old.pth")) == described(expected)
    assert expected["w"].tolist() == [[2, 4], [3, 5]]


def test_pytorch_and_we_read_what_we_wrote():
    original = pytorch_checkpoint()
    converted = load(saved_by_pytorch(original))
    assert described(load(saved_by_us(converted))) == described(original)
    assert described(torch.load(saved_by_us(converted), weights_only=False)) == described(original)
    assert described(torch.load(saved_by_us(converted["model"]))) == described(original["model"])


def test_format_1_stays_readable():
    """Never write this file again: it stands for the files that users hold."""
    loaded = load(pathlib.Path(__file__).parent / "format-1.pt")
    assert loaded["epoch"] == 3
    assert loaded["args"] == argparse.Namespace(lr=0.1)
    assert described(loaded["best"]) == described(np.float64(0.25))
    assert described(loaded["model"]["weight"]) == (True, "float32", (2, 2), [[1, 2], [3, 4]])
    assert described(loaded["model"]["half"]) == (False, "bfloat16", (2,), [1.5, -2])
    assert described(loaded["model"]["steps"]) == (False, "int64", (), 7)
    assert loaded["whole"](Tensor([[1.0, -1.0]])).tolist() == [[0.0, 2.0]]


def test_a_later_format_is_refused_by_number(monkeypatch):
    monkeypatch.setattr(saving, "_CHECKPOINT_FORMAT", 2)
    with pytest.raises(CheckpointError, match="format 2"):
        load(saved_by_us({}))


def test_shared_memory_is_stored_once_and_stays_shared():
    weight = Tensor(np.zeros(10_000, "f4"))
    stream = saved_by_us([weight, weight, ops.stop_gradient(weight)])
    assert len(stream.getvalue()) < 50_000
    first, same, alias = load(stream)
    assert first is same
    first[0] = 5
    assert alias[0] == 5
    base = torch.zeros(2, 2)
    whole, row = load(saved_by_pytorch([base, base[1]]))
    whole[1, 0] = 5
    assert row.tolist() == [5, 0]


def test_legacy_files_can_follow_each_other_in_one_stream():
    stream = io.BytesIO()
    for number in (1, 2):
        torch.save(torch.tensor(number), stream, _use_new_zipfile_serialization=False)
    stream.seek(0)
    assert [load(stream).item(), load(stream).item()] == [1, 2]


def test_safetensors_both_ways(tmp_path):
    original = {name: torch.arange(3).to(getattr(torch, name)) for name in DTYPES[:-1]}
    original |= {"scalar": torch.tensor(1.0), "empty": torch.zeros(0, 2)}
    expected = {name: described(tensor) for name, tensor in original.items()}
    safetensors.torch.save_file(original, tmp_path / "a.bin", {"format": "pt"})
    loaded = load(tmp_path / "a.bin")
    saving.save_safetensors(loaded, tmp_path / "b", {"note": "x"})
    for tensors in (
        loaded,
        safetensors.torch.load_file(tmp_path / "b"),
        loading.safetensors_from_bytes(saving.safetensors_to_bytes(loaded)),
    ):
        assert {name: described(tensor) for name, tensor in tensors.items()} == expected
    assert safetensors.safe_open(tmp_path / "b", "np").metadata() == {"note": "x"}


@pytest.mark.parametrize("checksum", [False, True])
def test_reads_what_mindspore_wrote(tmp_path, checksum):
    weights = {"w": Parameter(Tensor([[1.0, 2.0]])), "h": Parameter(Tensor([1.5], mindspore.bfloat16))}
    extras = {"epoch": 3, "name": "模型"}
    mindspore.save_checkpoint(weights, str(tmp_path / "a.ckpt"), append_dict=extras, crc_check=checksum)
    loaded = load((tmp_path / "a.ckpt").rename(tmp_path / "renamed.pth"))
    assert loaded.pop("name") == "模型"
    assert {name: described(tensor)[1:] for name, tensor in loaded.items()} == {
        "w": ("float32", (1, 2), [[1, 2]]),
        "h": ("bfloat16", (1,), [1.5]),
        "epoch": ("int64", (), 3),
    }


def test_mindspores_own_calls_would_not_do(tmp_path):
    mindspore.save_checkpoint({"w": Parameter(Tensor([1.0])), "epoch": 3}, str(tmp_path / "a.pt"))
    assert list(mindspore.load_checkpoint(str(tmp_path / "a.pt.ckpt"))) == ["w"]
    torch.save({}, tmp_path / "b.ckpt")
    with pytest.raises(ValueError):
        mindspore.load_checkpoint(str(tmp_path / "b.ckpt"))


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    path = tmp_path / "模型 1.pth"
    save({"epoch": 1}, path)
    path.chmod(0o640)
    with pytest.raises((pickle.PicklingError, AttributeError)):
        save({"f": lambda: 0}, path)

    def full_disk(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(zipfile.ZipFile, "writestr", full_disk)
        save({"epoch": 2}, path)
    assert (os.listdir(tmp_path), load(path)) == ([path.name], {"epoch": 1})
    (tmp_path / "latest").symlink_to(path)
    save({"epoch": 3}, tmp_path / "latest")
    assert (load(path), path.stat().st_mode & 0o777) == ({"epoch": 3}, 0o640)


@dataclasses.dataclass
class Settings:
    width: int


def test_a_class_of_the_program_loads_only_while_it_is_trusted(tmp_path):
    save(Settings(3), tmp_path / "a.pt")
    assert loading.get_unsafe_globals_in_checkpoint(tmp_path / "a.pt") == [f"{__name__}.Settings"]
    with safe_globals([Settings]):
        assert load(tmp_path / "a.pt") == Settings(3)
    with pytest.raises(CheckpointError, match=r"Settings.*add_safe_globals"):
        load(tmp_path / "a.pt", weights_only=False)


class Tied(nn.Cell):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Dense(2, 2), nn.Linear(2, 2)
        self.second.weight = self.first.weight
        self.rest = nn.SequentialCell(nn.BatchNorm1d(2), nn.ReLU())
        self.activation = ops.tanh
        self.register_buffer("scale", Tensor([2.0]), persistent=False)

    def construct(self, x):
        return self.rest(self.second(self.activation(self.first(x)))) * self.scale


def test_a_whole_cell_comes_back():
    model, x = Tied().set_train(), Tensor(np.arange(6, dtype="f4").reshape(3, 2) / 6)
    model(x)
    loaded = load(saved_by_us(model))
    assert loaded.training and loaded.first.weight is loaded.second.weight
    assert described(loaded.state_dict()) == described(model.state_dict())
    assert loaded(x).tolist() == model(x).tolist()


class Net(torch.nn.Module):
    pass


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("model", [torch.nn.Linear(1, 1), Net()])
def test_a_whole_pytorch_model_is_refused_with_the_remedy(model, zipped):
    with pytest.raises(CheckpointError, match=r"whole pickled PyTorch model.*state_dict"):
        load(saved_by_pytorch(model, _use_new_zipfile_serialization=zipped))
