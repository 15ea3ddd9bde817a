"""Runs a job in a forked child, so that a crash or a hang costs one case only."""

import multiprocessing
import os
import traceback
from collections.abc import Callable
from typing import Any


def isolated(job: Callable[..., dict[str, Any]], *arguments: Any, seconds: int = 600) -> dict[str, Any]:
    """What the job returns, or `{"error": why}`."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def child() -> None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        try:
            sender.send(job(*arguments))
        except Exception as error:
            frames = [
                f for f in traceback.extract_tb(error.__traceback__) if "site-packages" not in f.filename
            ]
            places = " < ".join(f"{os.path.basename(f.filename)}:{f.lineno}" for f in frames[:-4:-1])
            sender.send({"error": f"{type(error).__name__}: {' '.join(str(error).split())[:200]} ({places})"})

    process = context.Process(target=child)
    process.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(seconds) else {"error": f"no answer in {seconds} s"}
    except EOFError:
        return {"error": "the process died"}
    finally:
        process.kill()
        process.join()
