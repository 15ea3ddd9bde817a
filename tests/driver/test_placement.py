"""Each layout is converted and then run. The toy helper counts its calls, so a second copy would show."""

import subprocess
import sys

import pytest

from pt2ms import convert_paths

LIBRARY = "import torch\n\ndef step():\n    return torch.toy_tick()\n"
RUNNABLE = LIBRARY + "\nif __name__ == '__main__':\n    print(step())\n"
SETUP = "[project]\nname = 'kit'\n"
UP = "import os, sys\nsys.path.insert(0, os.path.join(os.path.dirname(__file__), '..'))\n"


def script(imports):
    return f"import torch\n{imports}\n\nif __name__ == '__main__':\n    print(step(), torch.toy_tick())\n"


@pytest.fixture
def convert(workspace, toy_rows):
    def convert(*paths, **options):
        conversion = convert_paths(paths or ".", rows=toy_rows, **options)
        assert conversion.failures == ()
        conversion.write()
        again = convert_paths(options.get("output") or paths or ".", rows=toy_rows)
        assert again.diff == b"", "a second run changes nothing"
        return {name for name, text in workspace.contents().items() if b"def tick" in text}

    return convert


def python(*arguments, cwd=".", path=""):
    command = [sys.executable, "-SB", *arguments]
    done = subprocess.run(command, cwd=cwd, env={"PYTHONPATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def support_files(workspace):
    return {name for name in workspace.contents() if name.endswith("ms_compat.py")}


def test_scripts_with_a_package_share_one_file_at_their_root(workspace, convert):
    workspace.add(
        {
            "main.py": script("from models import step"),
            "models/__init__.py": "from .net import *\n",
            "models/net.py": LIBRARY,
        }
    )
    assert convert() == support_files(workspace) == {"ms_compat.py"}
    assert python("main.py") == "1 2"


def test_a_module_in_a_package_still_runs_as_a_script(workspace, convert):
    workspace.add(
        {
            "main.py": script("from models.net import step"),
            "models/__init__.py": "",
            "models/net.py": RUNNABLE,
        }
    )
    assert convert() == {"ms_compat.py"}
    assert python("main.py") == "1 2"
    assert python("models/net.py") == python("-m", "models.net") == python("net.py", cwd="models") == "1"


def test_a_script_in_a_subfolder_shares_the_roots_file(workspace, convert):
    workspace.add({"tools/train.py": script(UP + "from net import step"), "net.py": LIBRARY})
    assert convert() == {"ms_compat.py"}
    assert python("tools/train.py") == python("-m", "tools.train") == python("train.py", cwd="tools") == "1 2"


def test_sibling_folders_joined_by_sys_path(workspace, convert):
    edit = "import sys\nsys.path.append('../common')\n"
    workspace.add({"app/run.py": script(edit + "from net import step"), "common/net.py": LIBRARY})
    assert convert() == {"ms_compat.py"}
    assert python("run.py", cwd="app") == "1 2"


def test_independent_folders_each_get_their_own(workspace, convert):
    workspace.add({"a/main.py": RUNNABLE, "b/main.py": script("from net import step"), "b/net.py": LIBRARY})
    assert convert() == support_files(workspace) == {"a/ms_compat.py", "b/ms_compat.py"}
    assert (python("a/main.py"), python("b/main.py")) == ("1", "1 2")


def test_a_module_imported_by_a_computed_name(workspace, convert):
    load = "import importlib\nprint(importlib.import_module('zoo.' + 'net').step())\n"
    workspace.add({"main.py": load, "zoo/net.py": LIBRARY})
    assert convert() == {"ms_compat.py"}
    assert python("main.py") == "1"


def test_a_folder_of_definitions_is_importable_both_ways(workspace, convert):
    workspace.add({"models/net.py": LIBRARY})
    convert()
    assert python("-c", "from models.net import step; print(step())") == "1"
    assert python("-c", "from net import step; print(step())", cwd="models") == "1"


@pytest.mark.parametrize("parent", ["", "src/"])
def test_an_installable_package_carries_its_own(workspace, convert, parent):
    workspace.add(
        {
            "pyproject.toml": SETUP,
            f"{parent}kit/__init__.py": "from .layers.net import step\n",
            f"{parent}kit/layers/__init__.py": "",
            f"{parent}kit/layers/net.py": LIBRARY,
            f"{parent}kit/layers/demo.py": RUNNABLE,
            f"{parent}kit/cli.py": script("from kit import step"),
            "examples/use.py": script("from kit import step"),
        }
    )
    assert convert() == {f"{parent}kit/ms_compat.py"}
    assert b"\nfrom .. import ms_compat\n" in b"\n" + workspace.contents()[f"{parent}kit/layers/net.py"]
    installed = str(workspace.root / parent)
    assert python("examples/use.py", path=installed) == python(f"{parent}kit/cli.py", path=installed) == "1 2"
    assert python(f"{parent}kit/layers/demo.py") == python("-m", "kit.layers.demo", path=installed) == "1"


def test_a_script_that_reaches_the_package_late_shares_its_copy(workspace, convert):
    late = f"import torch\n{UP}\ndef main():\n    from kit.net import step\n"
    late += "    print(torch.toy_tick(), step())\n\nmain()\n"
    workspace.add({"setup.py": "", "kit/__init__.py": "", "kit/net.py": LIBRARY, "tools/late.py": late})
    assert convert() == {"kit/ms_compat.py"}
    assert python("tools/late.py") == "1 2"


def test_of_two_packages_the_one_imported_holds_it(workspace, convert):
    workspace.add(
        {
            "pyproject.toml": SETUP,
            "app/__init__.py": "from .main import both\n",
            "app/main.py": "import torch\nfrom core import step\nboth = lambda: (step(), torch.toy_tick())\n",
            "app/more.py": LIBRARY,
            "core/__init__.py": LIBRARY,
        }
    )
    assert convert() == {"core/ms_compat.py"}
    assert python("-c", "import app; print(*app.both())") == "1 2"


def test_a_package_converted_alone_then_its_scripts(workspace, convert):
    workspace.add(
        {
            "main.py": script("from models import step"),
            "other.py": RUNNABLE,
            "models/__init__.py": "from .net import step\n",
            "models/net.py": LIBRARY,
        }
    )
    assert convert("models") == convert() == {"models/ms_compat.py"}
    assert (python("main.py"), python("other.py")) == ("1 2", "1")


def test_a_copy_of_a_package_works_under_its_new_name(workspace, convert):
    workspace.add({"models/__init__.py": "from .net import step\n", "models/net.py": LIBRARY})
    assert convert("models", output="ported") == {"ported/ms_compat.py"}
    assert python("-c", "import ported; print(ported.step())") == "1"
    assert python("-c", "import net; print(net.step())", cwd="ported") == "1"


def test_a_module_named_like_a_library_is_not_taken_for_a_script(workspace, convert):
    workspace.add(
        {
            "kit/__init__.py": "",
            "kit/utils/__init__.py": "",
            "kit/utils/random.py": "import random\n" + LIBRARY,
        }
    )
    assert convert("kit") == support_files(workspace) == {"kit/ms_compat.py"}


def test_a_copy_of_one_file_from_a_package(workspace, convert):
    workspace.add({"setup.py": "", "kit/__init__.py": "", "kit/net.py": LIBRARY})
    assert convert("kit/net.py", output="out") == {"out/ms_compat.py"}
    assert python("-c", "import net; print(net.step())", cwd="out") == "1"


def test_a_stray_init_file_does_not_make_a_package(workspace, convert):
    workspace.add(
        {
            "__init__.py": "",
            "main.py": script("from models import step"),
            "models/__init__.py": "from .net import step\n",
            "models/net.py": LIBRARY,
        }
    )
    assert convert() == support_files(workspace) == {"ms_compat.py"}
    assert python("main.py") == "1 2"


def test_one_file_at_a_time_ends_with_one_copy(workspace, convert):
    half = "import torch\n\ndef step():\n    return torch.toy_half(2)\n"
    workspace.add({"tools/train.py": script(UP + "from net import step"), "net.py": half})
    assert convert("tools/train.py") == convert("net.py") == {"ms_compat.py"}
    assert python("tools/train.py") == "1 1"


def test_a_file_that_the_user_moved_is_reused(workspace, convert):
    workspace.add({"tools/a.py": RUNNABLE, "main.py": RUNNABLE})
    assert convert("tools") == convert() == {"tools/ms_compat.py"}
    assert python("main.py") == python("tools/a.py") == "1"


def test_a_deleted_file_comes_back(workspace, convert):
    workspace.add({"main.py": RUNNABLE})
    convert()
    (workspace.root / "ms_compat.py").unlink()
    assert convert() == {"ms_compat.py"}


def test_a_broken_support_file_holds_back_the_files_that_need_it(workspace, toy_rows, model):
    workspace.add({"main.py": RUNNABLE, "ms_compat.py": "def (\n"})
    conversion = convert_paths(".", rows=toy_rows)
    assert workspace.names(failure.path for failure in conversion.failures) == ["main.py", "ms_compat.py"]
    assert conversion.changes == ()


def test_the_support_file_is_never_converted(workspace, model):
    workspace.add({"ms_compat.py": model})
    assert convert_paths(".").files == convert_paths("ms_compat.py").files == ()
