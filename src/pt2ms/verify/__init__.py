"""Running a model from the original and the converted tree, and comparing them. See `docs/verify.md`."""

from pt2ms.verify.interpreter import VerifyError
from pt2ms.verify.results import Check, Crash, Divergence, Line, Place, Verification
from pt2ms.verify.verifier import Verifier, verify

__all__ = [
    "Check",
    "Crash",
    "Divergence",
    "Line",
    "Place",
    "Verification",
    "Verifier",
    "VerifyError",
    "verify",
]
