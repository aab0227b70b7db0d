import ast
from collections import Counter
from pathlib import Path

import ruletide


def test_no_two_types_share_a_name():
    names = Counter()
    for file in Path(ruletide.__file__).parent.rglob("*.py"):
        for node in ast.parse(file.read_bytes()).body:
            aliases = [getattr(target, "id", "") for target in getattr(node, "targets", ())]
            names.update([node.name] if isinstance(node, ast.ClassDef) else aliases)
    types = {name: uses for name, uses in names.items() if name[:1].isupper() and not name.isupper()}
    assert len(types) > 100
    assert [name for name, uses in types.items() if uses > 1] == []
