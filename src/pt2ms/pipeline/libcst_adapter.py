"""pt2ms as a step in a LibCST pipeline. Nothing else imports `libcst.codemod`, which is slow to load."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst
from libcst.codemod import CodemodCommand, CodemodContext

from pt2ms.pipeline.convert import convert_source
from pt2ms.pipeline.results import SourceResult
from pt2ms.pipeline.settings import Settings
from pt2ms.pipeline.support_files import bundle_for

if TYPE_CHECKING:
    from typing_extensions import Unpack


class ConvertCommand(CodemodCommand):
    """Converts each module it is given. Findings become warnings, and `support` gives the helpers."""

    DESCRIPTION = "Convert PyTorch code to MindSpore."

    def __init__(self, context: CodemodContext, **settings: Unpack[Settings]) -> None:
        super().__init__(context)
        self._settings = settings
        self.results: list[SourceResult] = []

    def transform_module_impl(self, tree: libcst.Module) -> libcst.Module:
        result = convert_source(tree.bytes, filename=self.context.filename, **self._settings)
        self.results.append(result)
        for finding in result.findings:
            self.warn(f"line {finding.line}: {finding.name}: {finding.message}")
        if result.helpers:
            self.warn(f"needs these helpers in ms_compat.py: {', '.join(sorted(result.helpers))}")
        return libcst.parse_module(result.after) if result.changed else tree

    def support(self, existing: str = "") -> str | None:
        """The `ms_compat.py` for every module converted so far, added to the `existing` text."""
        return bundle_for(self.results, existing).code if any(r.helpers for r in self.results) else None
