"""Two real processes on loopback, against PyTorch's gloo backend."""

import json
import os
import shutil
import socket
import sys
from pathlib import Path

import pytest
from harness import assert_close, assert_same, assert_same_module, convert, ms_compat, randn
from projects import convert_project, run_program

PROGRAMS = Path(__file__).with_name("programs")
LOOPBACK = {"MS_WORKER_IP": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def results_in(folder):
    return [json.loads((folder / f"{rank}.json").read_text()) for rank in range(2)]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pytorch")
    run_program([sys.executable, PROGRAMS / "two_ranks.py", folder, free_port()], folder, LOOPBACK)
    return results_in(folder)


def test_under_msrun(expected, tmp_path):
    project, without_torch = convert_project(PROGRAMS, tmp_path)
    folder = str(Path(sys.executable).parent)
    launch = [shutil.which("msrun", path=folder), "--worker_num=2", "--local_worker_num=2", "--join=True"]
    launch += ["--master_addr=127.0.0.1", f"--master_port={free_port()}", "two_ranks.py", tmp_path]
    run_program(
        launch, project, LOOPBACK | without_torch | {"PATH": folder + os.pathsep + os.environ["PATH"]}
    )
    assert_close(expected, results_in(tmp_path))


def test_spawned_by_the_script(expected, tmp_path):
    project, without_torch = convert_project(PROGRAMS, tmp_path)
    run_program([sys.executable, "two_ranks.py", tmp_path, free_port()], project, LOOPBACK | without_torch)
    assert_close(expected, results_in(tmp_path))


def test_a_failing_process_ends_the_run():
    with pytest.raises(RuntimeError, match=r"(?s)process 0 ended.*ZeroDivisionError"):
        ms_compat.spawn(divmod, (0,))


def test_a_group_of_one(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", LOOPBACK["GLOO_SOCKET_IFNAME"])
    code = f"""
        import torch.distributed as dist
        before = dist.is_available() and dist.is_initialized()
        dist.init_process_group("gloo", "tcp://127.0.0.1:{free_port()}", rank=0, world_size=1)
        weight = nn.parallel.DistributedDataParallel(nn.Linear(3, 1))
        weight(x).sum().backward()
        parts = [torch.zeros(2, 3)]
        dist.all_reduce(x)
        dist.all_gather(parts, x)
        during = dist.is_initialized(), dist.get_rank(), dist.get_world_size(), dist.get_backend()
        dist.destroy_process_group()
        before, during, dist.is_initialized(), x, parts, weight.module.weight.grad
    """
    assert_same(code, grad=False, x=randn(2, 3))


def test_never_falls_back_to_one_process(monkeypatch):
    monkeypatch.delenv("WORLD_SIZE", raising=False)
    with pytest.raises(ValueError, match="WORLD_SIZE is not set"):
        ms_compat.init_process_group("gloo")
    with pytest.raises(NotImplementedError, match="file:"):
        ms_compat.init_process_group("gloo", "file:///shared", world_size=2, rank=0)
    with pytest.raises(ValueError, match="not been initialized"):
        ms_compat.get_world_size()


def test_point_to_point_is_marked():
    assert "TODO(pt2ms)" in convert("import torch\ntorch.distributed.send(torch.ones(1), 1)\n").code


def test_data_parallel_keeps_its_keys():
    assert_same_module("nn.DataParallel(nn.Linear(3, 2))", randn(4, 3))
