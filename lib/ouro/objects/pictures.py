"""A graph of boxes and arrows, as text, as Graphviz source, or drawn by Graphviz."""

import os
from dataclasses import dataclass, field

from .text import Report, printable

COLOURS = {
    "namespace": "#fff2cc",
    "instance": "#dae8fc",
    "class": "#d5e8d4",
    "metaclass": "#e1d5e7",
    "value": "#f0f0f0",
}
ARROWS = {
    "is an instance of": 'style=dashed, color="#3465a4", arrowhead=vee',
    "inherits from": "arrowhead=empty",
    "then looks in": 'style=dotted, color="#777777", arrowhead=vee',
}
ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\\": "\\\\", "]": "&#93;"})
POINTER = "tailclip=false, dir=both, arrowtail=dot"
FONT = 'fontname="Helvetica", fontsize=11'
DRAWING_SECONDS = 60


@dataclass
class Row:
    label: str
    text: str = ""  # A value that is shown in place,
    target: Node | None = None  # or an arrow to one.


@dataclass(eq=False)
class Node:
    number: int
    title: str
    kind: str  # A key of COLOURS.
    rows: list[Row] = field(default_factory=list)
    arrows: list[tuple[str, Node]] = field(default_factory=list)  # By a key of ARROWS.


def escape(text: str) -> str:
    """For an HTML-like label, in which Graphviz would read markup, entities and backslashes."""
    return printable(text).translate(ESCAPES) or " "


def draw_row(index: int, row: Row) -> str:
    if not row.target and not row.text:
        return f'<tr><td colspan="2" align="left">{escape(row.label)}</td></tr>'
    content = "&#160;&#160;&#160;&#160;" if row.target else escape(row.text)
    return f'<tr><td align="right" bgcolor="#f4f4f4">{escape(row.label)}</td><td port="r{index}" align="left">{content}</td></tr>'


def draw_pointer(node: Node, index: int, target: Node) -> str:
    # A loop that started in the middle of its cell would run through the box.
    start, end = (":e", ":e") if target is node else (":c", "")
    return f"n{node.number}:r{index}{start} -> n{target.number}:title{end} [{POINTER}];"


def draw_node(node: Node) -> list[str]:
    title = f'<tr><td colspan="2" port="title" bgcolor="{COLOURS[node.kind]}">{escape(node.title)}</td></tr>'
    rows = "".join(draw_row(index, row) for index, row in enumerate(node.rows))
    style = 'border="0" cellborder="1" cellspacing="0" cellpadding="5" color="#666666"'
    lines = [f"n{node.number} [label=<<table {style}>{title}{rows}</table>>];"]
    lines += [draw_pointer(node, index, row.target) for index, row in enumerate(node.rows) if row.target]
    return lines + [f"n{node.number} -> n{target.number} [{ARROWS[kind]}];" for kind, target in node.arrows]


class Graph(Report):
    def __init__(self, direction: str, limit: int) -> None:
        if limit < 1:
            raise ValueError("limit must be at least 1")
        self.nodes: list[Node] = []
        self.limit = limit
        self.was_cut = False
        self._direction = direction

    def add(self, title: str, kind: str) -> Node | None:
        """None if the graph is full."""
        if len(self.nodes) >= self.limit:
            self.was_cut = True
            return None
        self.nodes.append(Node(len(self.nodes) + 1, title, kind))
        return self.nodes[-1]

    def _notes(self) -> list[str]:
        return [f"Cut to {self.limit:,} boxes; pass a larger limit to see more."] if self.was_cut else []

    def __str__(self) -> str:
        lines = []
        for node in self.nodes:
            lines.append(f"#{node.number} {node.title}")
            for row in node.rows:
                value = f" -> #{row.target.number}" if row.target else row.text and f" = {row.text}"
                lines.append(f"    {row.label}{value}")
            lines += [f"    {kind} #{target.number} {target.title}" for kind, target in node.arrows]
        return "\n".join(lines + self._notes())

    def _caption(self) -> str:
        used = {kind for node in self.nodes for kind, _ in node.arrows}
        looks = {"is an instance of": "dashed", "inherits from": "solid", "then looks in": "dotted"}
        legend = "      ".join(f"{look}: {kind}" for kind, look in looks.items() if kind in used)
        return "\\n".join(line for line in [legend, *self._notes()] if line)

    def dot(self) -> str:
        """The Graphviz source."""
        namespaces = " ".join(f"n{node.number}" for node in self.nodes if node.kind == "namespace")
        lines = [
            f"graph [rankdir={self._direction}, bgcolor=white, pad=0.2, nodesep=0.3, ranksep=0.55, {FONT}];",
            f'label="\\n{self._caption()}";' if self._caption() else "",
            f"node [shape=plain, {FONT}];",
            'edge [arrowsize=0.7, color="#333333"];',
            *(line for node in self.nodes for line in draw_node(node)),
            f"{{rank=same; {namespaces}}}" if namespaces else "",
        ]
        return "digraph objects {\n" + "".join(f"    {line}\n" for line in lines if line) + "}\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .dot, .svg or .png file. The last two need Graphviz."""
        suffix = os.path.splitext(os.fsdecode(path))[1].lower()
        if suffix not in (".dot", ".svg", ".png"):
            raise ValueError(f"cannot save {os.fspath(path)!r}: the name must end with .dot, .svg or .png")
        source = self.dot().encode()
        content = source if suffix == ".dot" else run_graphviz(source, suffix[1:])
        with open(path, "wb") as file:
            file.write(content)


def run_graphviz(source: bytes, file_format: str) -> bytes:
    import subprocess

    try:
        done = subprocess.run(
            ["dot", f"-T{file_format}"],
            input=source,
            capture_output=True,
            timeout=DRAWING_SECONDS,
            check=False,
        )
    except (FileNotFoundError, PermissionError) as error:
        raise RuntimeError(
            "drawing needs the `dot` program from Graphviz, which could not be run: "
            "install the graphviz package, or save a .dot file instead"
        ) from error
    except subprocess.TimeoutExpired:
        raise RuntimeError(
            f"Graphviz took more than {DRAWING_SECONDS} seconds: pass a smaller limit"
        ) from None
    if done.returncode != 0:
        raise RuntimeError(f"Graphviz failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
