import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_imports_point_one_way():
    """The order is that of the first table in the architecture page."""
    table = (ROOT / "docs/architecture.md").read_text().partition("## ")[0]
    order = [
        name
        for cell in re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)
        for name in re.findall(r"\w+", cell)
    ]
    package = ROOT / "src/pt2ms"
    for path in package.rglob("*.py"):
        stage = path.relative_to(package).parts[0].removesuffix(".py")
        imports = (node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.ImportFrom))
        used = {node.module.split(".")[1] for node in imports if (node.module or "").startswith("pt2ms.")}
        assert stage.startswith("__") or used <= set(order[: order.index(stage) + 1]), path


def test_links_between_pages_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("transforms/*.md")):
        prose = re.sub(r"(?s)```.*?```", "", page.read_text())
        for link in re.findall(r"\]\((?!https?:|#)([\w./-]+)(?:#[\w-]+)?\)", prose):
            assert (page.parent / link).exists(), f"{page}: {link}"
