"""`ouro.objects`."""

import atexit
import gc
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from harness import raises
from ouro import objects

HERE = Path(__file__).resolve().parent


class Point:
    def __init__(self, x, y):
        self.x = x
        self.y = y


class Slotted:
    __slots__ = ("held",)


def fields_of(thing):
    return {field.name: (field.offset, field.value) for field in objects.describe(thing).fields}


def subjects(explanation):
    return [step.subject for step in explanation.steps]


# ---- describe


def test_small_numbers_are_immediate():
    for number in 0, -(1 << 62), 1.5:
        facts = objects.describe(number)
        assert facts.immediate and facts.size == 0 and facts.refcount is None and facts.fields == []
    assert objects.describe(21).word == 43


def test_a_big_int_shows_its_limbs():
    facts = objects.describe(-((5 << 64) + 7))
    assert facts.limbs == (7, 5) and facts.variable_size and not facts.mutable
    assert fields_of(-((5 << 64) + 7))["signed_length"] == (16, "-2")


def test_the_reference_count_leaves_out_the_explorer():
    def counts():
        held = []
        alone = objects.describe(held).refcount
        others = [held, held]
        return objects.describe([]).refcount, alone, objects.describe(held).refcount, len(others)

    assert {counts() for _ in range(300)} == {(0, 1, 3, 2)}


def test_containers_show_their_storage():
    items = list(range(100))
    items.append(0)
    facts = objects.describe(items)
    assert facts.capacity > 101 and facts.size >= 8 * facts.capacity and facts.mutable
    assert objects.describe({"a": 1}).table[1::2] == (1, False)
    assert objects.describe({(): 1}).table[3]


def test_an_instance_shows_its_shape_and_keeps_it():
    point = Point(1, "two")
    assert fields_of(point)["x"] == (24, "1") and fields_of(point)["y"] == (32, "'two'")
    objects.object_graph(point), objects.explain(point, "x"), objects.why_alive(point.y)
    assert objects.describe(point).shape == ("x", "y")
    vars(point)
    assert objects.describe(point).shape is None and "__dict__" in fields_of(point)


def test_a_type_shows_where_each_slot_comes_from():
    class Stack(list):
        def __len__(self):
            return 0

    facts = objects.describe(Stack)
    slots = {slot.method: slot[1:] for slot in facts.slots}
    assert (facts.bases, facts.mro, facts.metaclass) == ((list,), (Stack, list, object), type)
    assert slots["__len__"] == ("sequence.length", Stack)
    assert slots["__add__"] == ("sequence.concat", list)
    assert slots["__str__"] == ("str", object)


def test_every_kind_of_object_in_the_heap_can_be_shown():
    examples = {type(each): each for each in [*gc.get_objects(), None, True, 1j, b"x", "é", 1e300, int, ()]}
    assert len(examples) > 30
    for cls, example in examples.items():
        assert objects.describe(example).type is cls and str(objects.describe(example))
        assert objects.object_graph(example, limit=3).nodes and objects.type_graph(example).nodes


def test_looking_runs_none_of_the_programs_code():
    ran = []

    def spy(name):
        return lambda *args: ran.append(name)

    hooks = [
        "__repr__",
        "__str__",
        "__eq__",
        "__hash__",
        "__len__",
        "__iter__",
        "__bool__",
        "__getattribute__",
    ]
    watched = {name: spy(name) for name in hooks} | {
        "__class__": property(spy("class")),
        "p": property(spy("p")),
    }
    Meta = type("Meta", (type,), watched)
    things = [Meta("Nosy", (base,), watched)() for base in (object, list, dict, str, int, tuple)]
    things.append(type(things[0]))
    ran.clear()
    for thing in things:
        reports = [objects.describe(thing), objects.explain(thing, "p"), objects.why_alive(thing)]
        reports += [objects.object_graph([thing], thing), objects.type_graph(thing), objects.census()]
        assert all(map(str, reports))
    assert ran == []


# ---- explain


def test_explain_names_the_attribute_that_wins():
    class Base:
        data = property(lambda self: "descriptor")
        plain = "class"

        def method(self): ...

    class Derived(Base):
        def __getattr__(self, name): ...

    thing = Derived()
    assert subjects(objects.explain(thing, "plain")) == ["Derived", "Base.plain", "the instance"]
    assert objects.explain(thing, "plain").winner == "Base.plain"
    vars(thing).update(data=1, method=2)
    assert objects.explain(thing, "data").winner == "Base.data"
    assert objects.explain(thing, "method").winner == "the instance"
    assert objects.explain(thing, "absent").winner == "Derived.__getattr__"
    assert objects.explain(Base(), "absent").winner is None


def test_explain_follows_the_rules_for_classes():
    class Meta(type):
        data = property(lambda cls: 1)
        plain = only_here = 2

    class Made(metaclass=Meta):
        data = plain = 3

    winners = [objects.explain(Made, name).winner for name in ("data", "plain", "only_here")]
    assert winners == ["Meta.data", "Made.plain", "Meta.only_here"]


def test_explain_lists_the_operator_methods_that_really_ran():
    ran = []

    def method(name, answer):
        return lambda self, other: ran.append(name) or answer

    def make(name, base, answer):
        names = ("__add__", "__radd__", "__lt__", "__gt__")
        return type(name, (base,), {each: method(f"{name}.{each}", answer) for each in names})

    Declines = make("Declines", object, NotImplemented)
    classes = [
        Declines,
        make("Accepts", object, 1),
        make("Heir", Declines, 1),
        make("Shy", Declines, NotImplemented),
    ]
    for symbol in "+<":
        for left in classes:
            for right in classes:
                ran.clear()
                explanation = objects.explain(left(), symbol, right())
                assert subjects(explanation) == ran != []
                assert explanation.winner == (ran[-1] if ran[-1][0] in "AH" else None)


def test_explain_covers_native_operators():
    assert subjects(objects.explain(1, "+", 2.5)) == ["int.__add__", "float.__radd__"]
    assert objects.explain(2, "*", "ab").winner == "str.__rmul__"
    assert "raises ZeroDivisionError" in str(objects.explain(1, "/", 0))
    with raises(ValueError, "'+=' is not a binary operator"):
        objects.explain([], "+=", [1])
    with raises(TypeError, "must be a name or an operator, not int"):
        objects.explain(1, 2)


# ---- Graphs


def test_a_type_graph_ends_at_type_and_object():
    graph = objects.type_graph(True)
    arrows = {
        (node.title, kind.split()[0], target.title) for node in graph.nodes for kind, target in node.arrows
    }
    assert arrows == {
        ("True", "is", "bool"),
        *((name, "is", "type") for name in ("bool", "int", "object", "type")),
        ("bool", "inherits", "int"),
        ("int", "inherits", "object"),
        ("type", "inherits", "object"),
    }


def test_an_object_graph_shows_sharing_and_cycles():
    cycle = [7]
    cycle.append(cycle)
    expected = ["#1 names", "a -> #2", "b -> #2", "#2 list", "[0] = 7", "[1] -> #2"]
    assert [line.strip() for line in str(objects.object_graph(a=cycle, b=cycle)).splitlines()] == expected


def test_a_frame_is_drawn_as_its_namespaces():
    captured = 1

    def inner(argument):
        return objects.object_graph(sys._getframe()), len, captured

    boxes = {
        node.title: [row.label for row in node.rows] for node in inner(2)[0].nodes if node.kind == "namespace"
    }
    assert boxes == {
        "locals of inner": ["argument"],
        "closure of inner": ["captured"],
        "globals of test_objects": ["sys", "objects"],
        "builtins": ["len"],
    }


def test_a_large_graph_says_that_it_was_cut():
    graph = objects.object_graph([[[]] for _ in range(1000)], limit=5)
    assert len(graph.nodes) == 5 and "988 more items" in str(graph)
    assert "Cut to 5 boxes" in str(graph) and "Cut to 5 boxes" in graph.dot()


def test_text_stays_text_in_a_picture():
    names = ['<img src="x"/>', "</td>&amp;&#60;", r"\N \G \\ \n", '"]]>;{|}', "汉字"]
    with tempfile.TemporaryDirectory() as folder:
        objects.object_graph(type(names[0], (), {}), **dict.fromkeys(names, 1)).save(f"{folder}/names.svg")
        texts = {each.text for each in ElementTree.parse(f"{folder}/names.svg").iterfind(".//{*}text")}
    assert texts == {"names", "1", f"class {names[0]}", *names}


def test_saving_explains_what_is_wrong():
    graph = objects.type_graph(1)
    with raises(ValueError, "must end with .dot, .svg or .png"):
        graph.save("graph.gif")
    with tempfile.TemporaryDirectory() as folder:
        path, os.environ["PATH"] = os.environ["PATH"], folder
        try:
            with raises(RuntimeError, "install the graphviz package"):
                graph.save(f"{folder}/graph.png")
            graph.save(f"{folder}/graph.dot")
        finally:
            os.environ["PATH"] = path
        assert os.listdir(folder) == ["graph.dot"]


# ---- Leaks

registry = {}


def test_a_census_difference_is_exactly_what_was_made():
    gc.collect()
    objects.census() - objects.census()
    before = objects.census()
    made = [Point(i, f"point {i}") for i in range(1000)]
    growth = objects.census() - before
    assert {name: count.objects for name, count in growth.items()} == {
        "test_objects.Point": 1000,
        "str": 1000,
        "list": 1,
    }
    assert growth[Point].bytes == 1000 * objects.describe(made[0]).size


def test_why_alive_names_each_step():
    class Leak:
        pass

    def enclose(value):
        return lambda: value

    def suspended(value):
        yield

    def slotted(value):
        holder = Slotted()
        holder.held = value
        return holder

    holders = {
        "[0].y": lambda leak: [Point(1, leak)],
        ".held": slotted,
        "[(1, 2)]": lambda leak: {(1, 2): leak},
        ".__closure__[0].cell_contents": enclose,
        ".gi_frame.f_locals['value']": suspended,
        " -(as a member)-> <Leak object>": lambda leak: {leak},
        " -(as a key)-> <Leak object>": lambda leak: {leak: 1},
    }
    for path, hold in holders.items():
        registry["a"] = hold(Leak())
        assert str(objects.why_alive(*objects.instances(Leak))) == f"test_objects.registry['a']{path}"
    registry.clear()


def test_why_alive_finds_the_shortest_of_several_chains():
    leak = Point(1, 2)
    registry.update(far=[[[leak]]], near=[leak], farther=[[[[leak]]]])
    assert str(objects.why_alive(leak)) == "test_objects.registry['near'][0]"
    registry.clear()
    assert (
        str(objects.why_alive(leak)) == "<frame of test_why_alive_finds_the_shortest_of_several_chains>.leak"
    )


def test_why_alive_copes_with_native_holders_and_long_chains():
    class Leak:
        def close(self): ...

    atexit.register(Leak().close)
    (leak,) = found = objects.instances(Leak)
    atexit_holds = leak.close
    del leak, atexit_holds
    assert "the runtime or its host holds" in str(objects.why_alive(found.pop()))
    assert not objects.why_alive([]) and not objects.why_alive(1)
    chain = end = []
    for _ in range(20_000):
        chain = [chain]
    registry["chain"] = chain
    assert len(objects.why_alive(end).steps) == 20_002 and len(str(objects.why_alive(end))) < 200
    registry.clear()


def test_pools_count_cells_and_interned_strings():
    def used():
        return sum(each.used for each in objects.pools().size_classes if each[:2] == (400, True))

    before = used()
    made = [tuple(range(46)) for _ in range(500)]
    assert used() - before == len(made)
    name = sys.intern("made at " + str(before))
    assert any(each is name for each in objects.pools().interned)


# ---- The command and the tour


def run_command(script, *options):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "script.py").write_text(script)
        command = [sys.executable, "-m", "ouro.objects", *options, "script.py", "argument"]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_the_command_reports_what_holds_memory():
    done = run_command(
        "import sys\nclass Job: pass\njobs = [Job() for _ in range(5000)]\nsys.exit(len(sys.argv))"
    )
    lines = [line.split() for line in done.stdout.splitlines()]
    assert done.returncode == 2 and lines[3][:2] == ["Job", "+5,000"]
    assert any(line[:1] == ["Job"] and line[1].startswith("__main__.jobs[") for line in lines)


def test_the_command_picks_its_examples_among_new_objects():
    done = run_command("pairs = [(i, None) for i in range(100)]")
    assert any(line.startswith("tuple") and "__main__.pairs[" in line for line in done.stdout.splitlines())


def test_the_command_draws_globals_even_after_an_error():
    done = run_command("a = b = []\n1 / 0", "--draw", "-")
    assert done.returncode == 1 and "ZeroDivisionError" in done.stderr
    assert done.stdout == "#1 globals of __main__\n    a -> #2\n    b -> #2\n#2 list\n"


def test_a_sandbox_shows_no_raw_memory():
    script = "from ouro import objects\nprint(objects.describe([]), objects.describe(1))"
    done = subprocess.run(
        [sys.executable, "--sandbox", "-c", script], capture_output=True, text=True, check=True
    )
    assert "capacity" in done.stdout and "0x" not in done.stdout
    assert "0x" in str(objects.describe([]))


def test_the_examples_in_the_tour_give_what_it_shows():
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [sys.executable, HERE / "tour.py"], cwd=folder, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert sorted(os.listdir(folder)) == sorted(os.listdir(HERE / "../../docs/images/objects"))
