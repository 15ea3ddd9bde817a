import json
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest

from pt2ms import CODEMODS, convert_paths
from pt2ms.reports import as_html, markdown
from pt2ms.reports.coverage import coverage_page
from pt2ms.reports.files import render_report

DOCS = Path(__file__).parents[2] / "docs"
MARKUP = "</td><script>alert(1)</script> $share ``` &amp;"


@pytest.fixture
def conversion(workspace, model):
    workspace.add(
        {
            "net.py": model.replace("return x", f"return x  # {MARKUP}"),
            "<i>a|b.py": "import torch\ntorch.fx.Graph(1)\ntorch.fx.Graph(2)\ntorch.fx.symbolic_trace(3)\n",
            "plain.py": "x = 1\n",
            "bad.py": "def (\n",
            "requirements.txt": "torch\n",
        }
    )
    return convert_paths(".")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_json(conversion):
    report = json.loads(render_report(conversion, ".json"))
    totals = report["totals"]
    assert (report["version"], totals["files"], totals["changed"], totals["failed"], totals["left"]) == (
        1,
        3,
        2,
        1,
        3,
    )
    assert totals["plain"] == sum(file["plain"] for file in report["files"]) > 0
    assert [(group["name"], group["count"]) for group in report["left"]] == [
        ("torch.fx.Graph", 2),
        ("torch.fx.symbolic_trace", 1),
    ]
    assert [(failure["path"], failure["line"]) for failure in report["failures"]] == [("bad.py", 1)]
    assert report["helpers"] and all(helper["reason"] for helper in report["helpers"])
    assert "+class Net(nn.Cell):" in report["files"][1]["diff"]


def test_every_json_field_is_documented(conversion):
    def keys(value):
        if isinstance(value, list):
            return {key for item in value for key in keys(item)}
        if isinstance(value, dict):
            return set(value) | keys([item for key, item in value.items() if key != "rewrites"])
        return set()

    documented = set(re.findall(r"`(\w+)`", (DOCS / "reports.md").read_text(encoding="utf-8")))
    assert keys(json.loads(render_report(conversion, ".json"))) <= documented


def test_html_is_self_contained_and_source_stays_text(conversion):
    page = Page(render_report(conversion, ".html"))
    assert MARKUP in page.text and "<i>a|b.py" in page.text and "bad.py" in page.text
    assert not [tag for tag, attributes in page.tags if tag in ("script", "link") or "src" in attributes]
    targets = {f"#{attributes.get('id')}" for _, attributes in page.tags}
    assert {attributes["href"] for tag, attributes in page.tags if tag == "a"} <= targets


def test_html_says_where_it_stops_showing_diffs(conversion, monkeypatch):
    monkeypatch.setattr(as_html, "_MAX_DIFF_ROWS", 2)
    assert "stops showing diffs after 2 lines" in render_report(conversion, ".html")


def test_markdown_keeps_source_as_text(conversion):
    text = render_report(conversion, ".md")
    assert "| `torch.fx.Graph` | 2 |" in text and "| `<i>a\\|b.py` |" in text
    assert MARKUP in re.findall(r"^````diff\n(.*?)^````$", text, re.M | re.S)[0]
    assert markdown.prose("<b> *x* @you `a<b` [c](d)") == r"\<b\> \*x\* \@you `a<b` \[c\](d)"
    assert markdown.code("a`b") == "`` a`b ``"


def test_markdown_fits_a_pull_request(workspace, model):
    workspace.add({f"net{number}.py": model + f"# {'x' * 1000}\n" for number in range(70)})
    text = render_report(convert_paths("."), ".md")
    assert len(text) < 65_000 and "And 10 more" in text and "too long" in text


def test_a_dry_run_writes_only_its_reports(workspace, conversion):
    before = workspace.contents()
    result = workspace.run(
        "convert", "net.py", *(f"--report=out/r.{kind}" for kind in ("json", "md", "html"))
    )
    assert result.exit_code == 0
    assert workspace.contents().keys() - before.keys() == {"out/r.json", "out/r.md", "out/r.html"}
    result = workspace.run("convert", "net.py", "--report", "net.py/r.md")
    assert result.exit_code == 3 and "the report cannot be written" in result.stderr


def test_the_coverage_page_is_current():
    is_current = (DOCS / "coverage.md").read_text(encoding="utf-8") == coverage_page()
    assert is_current, "run: pt2ms explain --coverage > docs/coverage.md"


def test_explain_lists_the_codemods_and_shows_their_pages(workspace):
    listing = workspace.run("explain").stdout
    for codemod in CODEMODS:
        page = (DOCS.parent / "transforms" / f"{codemod.name}.md").read_text(encoding="utf-8")
        assert codemod.name in listing
        assert workspace.run("explain", codemod.name).stdout.strip() == page.strip()


@pytest.mark.parametrize(
    ("topic", "expected"),
    [
        ("torch.nn.Conv2d", "torch.nn.Conv2d: "),
        ("nn.Conv2d", "torch.nn.Conv2d: "),
        ("F.relu", "torch.nn.functional.relu: "),
        ("torch.Tensor.view", "Tensor.view: "),
        ("torch.nn.Module", "nn.Cell"),
        ("torch.float32", "mindspore.float32"),
        ("torch.max", "the result is unpacked or indexed at once"),
        ("torch.linalg", "  norm "),
        ("torch.fx.anything", "not converted"),
        ("ms_compat.tensor_method", "def tensor_method("),
    ],
)
def test_explain_a_name(workspace, topic, expected):
    result = workspace.run("explain", topic)
    assert result.exit_code == 0 and expected in result.stdout


@pytest.mark.parametrize(
    ("typo", "guess"),
    [("cel-list", "cell-list"), ("torch.nn.Conv2D", "torch.nn.Conv2d"), ("Linaer", "torch.nn.Linear")],
)
def test_a_typo_gets_a_suggestion(workspace, typo, guess):
    result = workspace.run("explain", typo)
    assert result.exit_code == 2 and guess in result.stderr.partition("Did you mean")[2]
