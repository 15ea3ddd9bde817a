"""A pipeline with a mapping row, a codemod and a LibCST transformer of its own.

Usage: python migrate.py OUTPUT_FOLDER
"""

import ast
import sys
from pathlib import Path

import libcst as cst

import pt2ms
from pt2ms.mappings.row import call

# A row: what one name becomes.
ROWS = {"kornia.color.rgb_to_bgr": call("(image) -> ops.flip(image, (-3,))")}

# A codemod: rules that run in the same traversal as the built-in ones.
checkpoint_names = pt2ms.Codemod("checkpoint-names", "Points at the checkpoints that `pt2ms weights` makes.")


@checkpoint_names.on(ast.Constant)
def use_safetensors(site: pt2ms.Site[ast.Constant]) -> cst.CSTNode | None:
    if isinstance(site.node.value, str) and site.node.value.endswith(".pth"):
        return cst.SimpleString(f'"{site.node.value.removesuffix(".pth")}.safetensors"')
    return None


class AddNotice(cst.CSTTransformer):
    """A plain transformer: it sees each whole file after the codemods."""

    NOTICE = cst.EmptyLine(comment=cst.Comment("# Ported to MindSpore."))

    def leave_Module(self, original_node: cst.Module, updated_node: cst.Module) -> cst.Module:
        if any(line.deep_equals(self.NOTICE) for line in updated_node.header):
            return updated_node
        return updated_node.with_changes(header=[*updated_node.header, self.NOTICE])


def main(output: str) -> int:
    conversion = pt2ms.convert_paths(
        Path(__file__).with_name("project"),
        output=output,
        rows=ROWS,
        codemods=[checkpoint_names],
        transformers=[AddNotice],
    )
    for failure in conversion.failures:
        print(failure)
    for path, finding in conversion.findings:
        print(f"{path}:{finding.line}: {finding.name}: {finding.message}")
    if conversion.failures or conversion.findings:
        return 1  # This pipeline accepts only a complete conversion.
    conversion.write()
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
