"""A PyTorch program for two processes. Each writes what it computed to RESULTS/rank.json.

two_ranks.py RESULTS          under a launcher, or alone
two_ranks.py RESULTS PORT     starts its own processes
"""

import json
import os
import sys
from pathlib import Path

import torch
import torch.distributed as dist
import torch.multiprocessing as mp
from torch import nn
from torch.nn.parallel import DistributedDataParallel


class Net(nn.Module):
    def __init__(self, start):
        super().__init__()
        self.linear = nn.Linear(3, 2)
        self.unused = nn.Parameter(torch.ones(1))
        self.register_buffer("calls", torch.tensor(start))
        nn.init.constant_(self.linear.weight, 0.1 + start)
        nn.init.constant_(self.linear.bias, start)

    def forward(self, x):
        self.calls += 1 + dist.get_rank()
        return self.linear(x)


def train(rank):
    model = DistributedDataParallel(Net(rank), find_unused_parameters=True)
    optimizer = torch.optim.SGD(model.parameters(), 0.1, weight_decay=0.1)
    batch = torch.arange(6.0).view(2, 3) * (rank + 1) / 10
    local = []
    for _ in range(3):
        optimizer.zero_grad()
        with model.no_sync():
            model(batch).sin().mean().backward()
        local.append(model.module.linear.bias.grad.tolist())
        model(batch + 1).pow(2).mean().backward()
        optimizer.step()
    return {"local": local, **{key: value.tolist() for key, value in model.state_dict().items()}}


def communicate(rank, size):
    def own(dtype=torch.float32):
        return torch.tensor([1 + rank, 5 - 2 * rank], dtype=dtype)

    results = []
    for dtype in (torch.float32, torch.float64, torch.int64, torch.uint8):
        for op in (dist.ReduceOp.SUM, dist.ReduceOp.MAX, dist.ReduceOp.MIN, dist.ReduceOp.PRODUCT):
            results.append(own(dtype))
            dist.all_reduce(results[-1], op)
    scalar, sent, reduced, part, swapped, joined = own()[0], own(), own(), own(), own(), torch.zeros(2 * size)
    dist.all_reduce(scalar, group=dist.group.WORLD, async_op=True).wait()
    dist.broadcast(sent, size - 1)
    dist.reduce(reduced, 0)
    dist.scatter(part, [own() * n for n in range(size)] if rank == 0 else None, 0)
    dist.all_to_all_single(swapped, own())
    dist.all_gather_into_tensor(joined, own())
    parts, gathered = [torch.zeros(2) for _ in range(size)], [torch.zeros(2) for _ in range(size)]
    dist.all_gather(parts, own())
    dist.gather(own(), gathered if rank == 0 else None, 0)
    share = torch.zeros(2 // size)
    dist.reduce_scatter_tensor(share, own())
    alone, everyone, first = own(), own(), dist.new_group([0])
    if rank == 0:
        dist.all_reduce(alone, group=first)
    dist.all_reduce(everyone, group=dist.new_group(range(size)))
    objects, message = [None] * size, [f"from {rank}"]
    dist.all_gather_object(objects, {"text": "x" * 9 * rank})
    dist.broadcast_object_list(message, size - 1)
    dist.barrier()
    results += [scalar, sent, reduced * (rank == 0), part, swapped, joined, *parts, *gathered]
    results += [share, alone, everyone]
    return {"tensors": [tensor.tolist() for tensor in results], "objects": [objects, message]}


def work(rank, size, folder, address):
    dist.init_process_group("gloo", address, rank=rank, world_size=size)
    results = {**train(dist.get_rank()), **communicate(dist.get_rank(), dist.get_world_size())}
    Path(folder, f"{rank}.json").write_text(json.dumps(results))
    dist.destroy_process_group()


if __name__ == "__main__":
    if len(sys.argv) > 2:
        mp.spawn(work, (2, sys.argv[1], f"tcp://127.0.0.1:{sys.argv[2]}"), nprocs=2)
    else:
        work(int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1)), sys.argv[1], None)
