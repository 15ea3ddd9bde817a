"""Joining the processes of a distributed run, and asking who is in it."""

from __future__ import annotations

import datetime
import os
import sys
import urllib.parse
from collections.abc import Iterable
from typing import Any

import mindspore

from pt2ms.runtime.internals import _join_without_launcher


class ProcessGroup:
    """MindSpore names a group by a string, and cannot form one of a single process."""

    def __init__(self, name: str, ranks: list[int], own_rank: int, backend: str) -> None:
        self.name, self.ranks, self.own_rank, self.backend = name, ranks, own_rank, backend

    def rank(self) -> int:
        return self.ranks.index(self.own_rank) if self.own_rank in self.ranks else -1

    def size(self) -> int:
        return len(self.ranks) if self.own_rank in self.ranks else -1


class distributed_group:
    """MindSpore has no such holder of the default group."""

    WORLD: ProcessGroup | None = None


def _adopt_msrun() -> bool:
    """Give a process under `msrun` the variables of `torchrun`, or a script would think itself alone."""
    role = os.environ.get("MS_ROLE")
    if role == "MS_SCHED":  # `msrun` runs the script once more, only to introduce the workers to each other.
        mindspore.communication.init()
        sys.exit(0)
    if role != "MS_WORKER":
        return False
    rank = os.environ.get("RANK_ID") or os.environ["MS_NODE_ID"]
    os.environ.update(
        RANK=rank,
        LOCAL_RANK=os.environ.get("DEVICE_ID", rank),
        WORLD_SIZE=os.environ["MS_WORKER_NUM"],
        MASTER_ADDR=os.environ["MS_SCHED_HOST"],
        MASTER_PORT=os.environ["MS_SCHED_PORT"],
    )
    return True


_UNDER_MSRUN = _adopt_msrun()


def _launch_variable(name: str) -> str:
    if name not in os.environ:
        raise ValueError(
            f"{name} is not set: start the script with msrun, or give init_process_group all it needs"
        )
    return os.environ[name]


def _meeting_point(init_method: str | None) -> tuple[str, int]:
    address = urllib.parse.urlsplit(init_method or "env://")
    if address.scheme == "env":
        host, port = _launch_variable("MASTER_ADDR"), int(_launch_variable("MASTER_PORT"))
    elif address.scheme == "tcp" and address.hostname and address.port:
        host, port = address.hostname, address.port
    else:
        raise NotImplementedError(f"init_method={init_method!r}: use tcp://HOST:PORT, env:// or msrun")
    return "127.0.0.1" if host == "localhost" else host, port


def init_process_group(
    backend: Any = None,
    init_method: str | None = None,
    timeout: datetime.timedelta | None = None,
    world_size: int = -1,
    rank: int = -1,
    store: Any = None,
    group_name: str = "",
    pg_options: Any = None,
    device_id: Any = None,
) -> None:
    """MindSpore's accepts only Ascend. The device in use decides the backend, whatever was asked for."""
    if is_initialized():
        raise ValueError("the default process group has been initialized already")
    if store is not None:
        raise NotImplementedError("init_process_group(store=...): use init_method or msrun")
    size = int(_launch_variable("WORLD_SIZE") if world_size == -1 else world_size)
    own = int(_launch_variable("RANK") if rank == -1 else rank)
    if not 0 <= own < size:
        raise ValueError(f"rank {own} is not among {size} processes")
    if _UNDER_MSRUN:
        mindspore.communication.init()
        started = mindspore.communication.get_rank(), mindspore.communication.get_group_size()
        if started != (own, size):
            raise ValueError(
                f"asked to be rank {own} of {size}, but msrun started {started[0]} of {started[1]}"
            )
    elif size > 1:
        _join_without_launcher(
            *_meeting_point(init_method), own, size, timeout or datetime.timedelta(minutes=30)
        )
    name = mindspore.communication.GlobalComm.WORLD_COMM_GROUP
    distributed_group.WORLD = ProcessGroup(name, list(range(size)), own, str(backend or "gloo"))


def is_initialized() -> bool:
    """MindSpore's does not know a group of a single process."""
    return distributed_group.WORLD is not None


def _group_or_world(group: ProcessGroup | None) -> ProcessGroup:
    chosen = group or distributed_group.WORLD
    if chosen is None:
        raise ValueError("Default process group has not been initialized: call init_process_group first")
    return chosen


def destroy_process_group(group: ProcessGroup | None = None) -> None:
    """MindSpore's does not know a group of a single process. The connections close when the process ends."""
    if _group_or_world(group) is distributed_group.WORLD:
        distributed_group.WORLD = None


def get_rank(group: ProcessGroup | None = None) -> int:
    """MindSpore's does not know a group of a single process."""
    return _group_or_world(group).rank()


def get_world_size(group: ProcessGroup | None = None) -> int:
    """MindSpore's does not know a group of a single process."""
    return _group_or_world(group).size()


def get_backend(group: ProcessGroup | None = None) -> str:
    """MindSpore's says "hccl" whatever the device. This gives the name that the program asked for."""
    return _group_or_world(group).backend


def get_process_group_ranks(group: ProcessGroup | None) -> list[int]:
    """MindSpore's does not know a group of a single process."""
    return list(_group_or_world(group).ranks)


def new_group(
    ranks: Iterable[int] | None = None, timeout: Any = None, backend: Any = None, *options: Any, **more: Any
) -> ProcessGroup:
    """MindSpore's takes only a list, only its own backends, and returns an empty name on failure."""
    world = _group_or_world(None)
    members = world.ranks if ranks is None else sorted(map(int, ranks))
    if not set(members) <= set(world.ranks) or len(set(members)) < len(members):
        raise ValueError(f"{members} are not distinct ranks among {len(world.ranks)} processes")
    name = world.name if members == world.ranks else "ranks_" + "_".join(map(str, members))
    if name != world.name and len(members) > 1 and world.own_rank in members:
        mindspore.communication.create_group(name, members)
    return ProcessGroup(name, members, world.own_rank, str(backend or world.backend))
