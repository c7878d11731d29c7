import ast
from pathlib import Path

import arbiter
from arbiter.runtime.matches.live_match import LiveMatch


def test_no_other_module_assigns_to_a_field_of_a_live_match():
    package = Path(arbiter.__file__).parent
    fields = set(vars(LiveMatch)["__slots__"])
    assignments = [
        f"{path.relative_to(package)}:{node.lineno}"
        for path in package.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Attribute) and node.attr in fields and not isinstance(node.ctx, ast.Load)
        if ast.unparse(node.value).endswith("match")
    ]
    assert assignments == []
