"""Migrate PyTorch source code to MindSpore. `docs/library.md` describes this interface."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pt2ms.checks import CheckResult as CheckResult
    from pt2ms.checks import Problem as Problem
    from pt2ms.checks import check_paths as check_paths
    from pt2ms.checks import check_source as check_source
    from pt2ms.engine.codemod import Codemod as Codemod
    from pt2ms.engine.site import Site as Site
    from pt2ms.findings import Finding as Finding
    from pt2ms.findings import SourceError as SourceError
    from pt2ms.output.writing import WriteError as WriteError
    from pt2ms.output.writing import finish_interrupted_write as finish_interrupted_write
    from pt2ms.pipeline.convert import convert_paths as convert_paths
    from pt2ms.pipeline.convert import convert_source as convert_source
    from pt2ms.pipeline.libcst_adapter import ConvertCommand as ConvertCommand
    from pt2ms.pipeline.results import Conversion as Conversion
    from pt2ms.pipeline.results import Failure as Failure
    from pt2ms.pipeline.results import FileResult as FileResult
    from pt2ms.pipeline.results import SourceResult as SourceResult
    from pt2ms.pipeline.results import SupportFile as SupportFile
    from pt2ms.sources.config import UsageError as UsageError
    from pt2ms.transforms import CODEMODS as CODEMODS
else:
    # Each name is imported on first use, so that a command loads only what it needs.
    _EXPORTS = {
        "checks": "CheckResult Problem check_paths check_source",
        "engine.codemod": "Codemod",
        "engine.site": "Site",
        "findings": "Finding SourceError",
        "output.writing": "WriteError finish_interrupted_write",
        "pipeline.convert": "convert_paths convert_source",
        "pipeline.libcst_adapter": "ConvertCommand",
        "pipeline.results": "Conversion Failure FileResult SourceResult SupportFile",
        "sources.config": "UsageError",
        "transforms": "CODEMODS",
    }
    _MODULES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'pt2ms' has no attribute {name!r}")
        return getattr(import_module(f"pt2ms.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
