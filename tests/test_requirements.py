import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from mlrej_ui.paths import ROOT


def names(requirements):
    return {re.split("[<>=;]", each)[0].lower().replace("_", "-") for each in requirements}


def imported():
    for folder in ("mlrej", "mlrej_ui", "pages"):
        for path in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import):
                    yield from (each.name.partition(".")[0] for each in node.names)
                elif isinstance(node, ast.ImportFrom):
                    yield node.module.partition(".")[0]


def test_every_library_that_is_imported_is_required():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    required = names((ROOT / "requirements.txt").read_text("utf-8").splitlines())
    required |= names(project["optional-dependencies"]["cluster"])
    libraries = set(imported()) - {"mlrej", "mlrej_ui", *sys.stdlib_module_names}
    provided_by = packages_distributions()
    assert not {each for each in libraries if not names(provided_by[each]) & required}
