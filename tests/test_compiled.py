import ast

from scripts.check_wheel import ROOT, compiled_modules


def awaits_while_handling(source):
    blocks = [
        block
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Try)
        for block in (*node.handlers, *node.finalbody)
    ]
    return [node.lineno for block in blocks for node in ast.walk(block) if isinstance(node, ast.Await)]


def test_no_compiled_module_awaits_while_it_handles_an_exception():
    """mypyc leaves that exception current for the next task, which may raise it as its own."""
    assert awaits_while_handling("async def f():\n try: pass\n finally: await g()") == [3]
    sources = {name: (ROOT / f"{name.replace('.', '/')}.py").read_text() for name in compiled_modules()}
    assert {name: lines for name, text in sources.items() if (lines := awaits_while_handling(text))} == {}
