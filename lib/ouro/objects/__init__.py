"""See the objects: how they are stored, how lookups and operators decide, and what keeps memory alive.

Looking changes nothing. No `__repr__`, property or other code of the program runs, except that explaining
an operator applies it. docs/object-model.md is a tour.
"""

from .descriptions import Description, Field, Slot, describe
from .explanations import Explanation, Step, explain
from .graphs import object_graph, type_graph
from .leaks import Census, Chain, Count, census, instances, why_alive
from .pictures import Graph
from .size_classes import Pools, SizeClass, pools

__all__ = [
    "Census",
    "Chain",
    "Count",
    "Description",
    "Explanation",
    "Field",
    "Graph",
    "Pools",
    "SizeClass",
    "Slot",
    "Step",
    "census",
    "describe",
    "explain",
    "instances",
    "object_graph",
    "pools",
    "type_graph",
    "why_alive",
]
