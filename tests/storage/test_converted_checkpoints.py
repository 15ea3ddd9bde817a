"""Saving, loading and downloading, through the converter."""

import functools
import hashlib
import http.server
import os
import threading
import zipfile

import pytest
import torch
from harness import as_function, assert_same, convert, load_converted, randn

SAME = [
    "torch.save({'x': x, 'n': [1, x.shape, x.dtype]}, path)\ntorch.load(path, map_location='cpu')",
    "torch.save(torch.device('cpu'), path)\ntorch.serialization.load(path, lambda s, _: s).type",
    "torch.save([x.detach().requires_grad_(), x * 2], path)\n[t.requires_grad for t in torch.load(path)]",
    "from safetensors.torch import load_file, save_file\nsave_file({'x': x}, path)\nload_file(path)",
    "import safetensors.torch as st\nst.load(st.save({'x': x}))",
    """
import fractions
torch.save(fractions.Fraction(1, 3), path)
refused = torch.serialization.get_unsafe_globals_in_checkpoint(path)
with torch.serialization.safe_globals([fractions.Fraction]):
    result = refused, torch.load(path), fractions.Fraction in torch.serialization.get_safe_globals()
result""",
    """
model = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4))
optimizer = torch.optim.Adam(model.parameters())
def step():
    optimizer.zero_grad()
    model(x[0]).square().sum().backward()
    optimizer.step()
    return model(x[0]).detach()
step()
torch.save({'model': model.state_dict(), 'optimizer': optimizer.state_dict()}, path)
expected = step()
saved = torch.load(path)
model.load_state_dict(saved['model'])
optimizer.load_state_dict(saved['optimizer'])
torch.equal(step(), expected)""",
]


@pytest.mark.parametrize("code", SAME)
def test_same_as_pytorch(code, tmp_path):
    assert_same(code, grad=False, x=randn(2, 3, 4), path=str(tmp_path / "file.pt"))


@pytest.mark.parametrize(
    "model",
    [
        "nn.Sequential(nn.Conv1d(3, 3, 1), nn.BatchNorm1d(3), nn.ReLU(), nn.Dropout(), nn.Linear(4, 2))",
        "nn.LSTM(4, 2, 2)",
        "nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 8, batch_first=True), 2)",
        "nn.utils.spectral_norm(nn.Linear(4, 2))",
    ],
)
def test_a_whole_model_comes_back(model, tmp_path):
    code = f"""
model = {model}.eval()
torch.save(model, path)
loaded = torch.load(path, weights_only=False)
torch.equal(model(x)[0], loaded(x)[0]), list(loaded.state_dict()), loaded.training"""
    assert_same(code, grad=False, x=randn(2, 3, 4), path=str(tmp_path / "model.pt"))


def test_hub_code_is_marked():
    [finding] = convert("import torch\nmodel = torch.hub.load('a/b', 'c')\n").findings
    assert "copy that repository" in finding.message


class Files(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/cut.pth":
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Length", "100")
        self.end_headers()
        self.wfile.write(b"PK")

    def log_message(self, *_):
        pass


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder, and its address on a server of our own."""
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Files, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield tmp_path, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def run(code, **inputs):
    return load_converted(as_function(code, inputs))[0].run(**inputs)


def test_a_download_is_checked_and_kept_where_pytorch_keeps_it(served):
    folder, address = served
    torch.save({"w": torch.ones(2)}, folder / "a.pth")
    name = f"net-{hashlib.sha256((folder / 'a.pth').read_bytes()).hexdigest()[:8]}.pth"
    (folder / "a.pth").rename(folder / name)
    code = "import torch.utils.model_zoo as zoo\nzoo.load_url(url, check_hash=True), torch.hub.get_dir()"
    assert run(code, url=f"{address}/{name}")[0]["w"].tolist() == [1, 1]
    (folder / name).unlink()
    assert_same(code, url=f"{address}/{name}")


def test_an_early_zipped_download_is_unpacked(served):
    folder, address = served
    with zipfile.ZipFile(folder / "a.zip", "w") as archive, archive.open("a.pth", "w") as member:
        torch.save([1], member)
    code = "torch.hub.load_state_dict_from_url(url, model_dir=cache, file_name='b.pth', progress=False)"
    assert run(code, url=f"{address}/a.zip", cache=str(folder / "cache")) == [1]


@pytest.mark.parametrize(
    ("name", "fault"), [("a.pth", "hash"), ("cut.pth", "broke off"), ("none.pth", "404")]
)
def test_a_failed_download_leaves_no_file(served, name, fault):
    folder, address = served
    (folder / "a.pth").write_bytes(b"other")
    with pytest.raises((RuntimeError, OSError), match=fault):
        run(
            "torch.hub.download_url_to_file(url, path, 'ffff')",
            url=f"{address}/{name}",
            path=folder / "b.pth",
        )
    assert os.listdir(folder) == ["a.pth"]
