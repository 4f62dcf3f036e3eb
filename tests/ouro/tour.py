"""Runs the examples of docs/object-model.md as the main module. Their pictures go to the current folder."""

import doctest
import sys
from pathlib import Path
from types import ModuleType

text = (Path(__file__).resolve().parents[2] / "docs/object-model.md").read_text().replace("\n```\n", "\n\n")
examples = doctest.DocTestParser().get_doctest(text, {}, "object-model.md", None, 0)
sys.modules["__main__"] = ModuleType("__main__")
examples.globs = vars(sys.modules["__main__"])
result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
sys.exit(result.failed > 0 or result.attempted == 0)
