import copy
import gc
import pickle
import weakref
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement, TreeBuilder

from harness import raises


def tags(elements):
    return "".join(element.tag for element in elements)


def family(letters):
    parent = Element("parent")
    parent.extend(Element(letter) for letter in letters)
    return parent


def test_attributes_come_from_a_dict_and_from_keywords():
    given = {"a": "1"}
    element = Element("e", given, b="2")
    assert (element.items(), given) == ([("a", "1"), ("b", "2")], {"a": "1"})
    assert SubElement(element, "f", attrib=given, tag="t").attrib == {"a": "1", "tag": "t"}
    assert (Element("e").keys(), Element("e").get("a", 0)) == ([], 0)
    with raises(TypeError, "Element() argument 2 must be dict, not None"):
        Element("e", None)
    with raises(TypeError, "SubElement() takes at least 2 arguments (1 given)"):
        SubElement(element)


def test_an_element_has_only_its_four_fields():
    element = Element("e")
    element.tag, element.text, element.tail, element.attrib = "f", "x", "y", {"k": "v"}
    assert ElementTree.tostring(element) == b'<f k="v">x</f>y'
    with raises(AttributeError, "can't delete element attribute"):
        del element.text
    with raises(TypeError, "attrib must be dict, not int"):
        element.attrib = 1
    with raises(AttributeError):
        element.other = 1
    element.clear()
    assert ElementTree.tostring(element) == b"<f />"


def test_children_are_a_sequence_of_elements_only():
    parent = family("abcde")
    del parent[::2]
    parent[1:1] = family("xy")
    parent[-1] = Element("z")
    parent.insert(-9, Element("w"))
    parent.remove(parent[1])
    assert (tags(parent), tags(parent[::-1])) == ("wxyz", "zyxw")
    with raises(IndexError, "child index out of range"):
        parent[4]
    with raises(TypeError, 'expected an Element, not "str"'):
        parent[:] = [Element("a"), "b"]
    with raises(ValueError, "Element.remove(x): element not found"):
        parent.remove(Element("w"))
    assert tags(parent) == "wxyz"


def test_a_walk_follows_changes_to_the_tree():
    parent, seen = family("abc"), []
    for element in parent.iter():
        seen.append(element.tag)
        if element.tag == "a":
            SubElement(element, "d")
        if element.tag == "b":
            parent.clear()
    assert seen == ["parent", "a", "d", "b"]


def test_the_text_of_a_tree_leaves_out_its_own_tail():
    root = ElementTree.fromstring("<r><a>1<b>2</b>3<c/>4</a>5</r>")
    assert list(root[0].itertext()) == ["1", "2", "3", "4"]


def test_a_deep_tree_can_be_walked_and_freed():
    root = leaf = Element("e")
    for _ in range(100_000):
        leaf = SubElement(leaf, "e")
    assert sum(1 for _ in root.iter("e")) == 100_001
    watched = weakref.ref(leaf)
    del root, leaf
    assert watched() is None


def test_a_cycle_through_a_walk_is_collected():
    parent = family("a")
    parent.text = walk = parent.iter()
    next(walk)
    watched = weakref.ref(parent)
    del parent, walk
    gc.collect()
    assert watched() is None


def test_copies_and_pickles_keep_a_tree_and_what_it_shares():
    root = ElementTree.fromstring('<r k="v">1<a>2<b/></a>3</r>')
    root.append(root[0])
    for twin in copy.deepcopy(root), pickle.loads(pickle.dumps(root)):
        assert ElementTree.tostring(twin) == ElementTree.tostring(root)
        assert twin[0] is twin[1] is not root[0]
        assert twin.attrib is not root.attrib
    assert list(copy.copy(root)) == list(root)


def test_a_builder_makes_elements_with_its_factory():
    class Node(Element):
        def append(self, child):
            child.parent = self
            super().append(child)

    root = ElementTree.fromstring("<a><b/>t</a>", ElementTree.XMLParser(target=TreeBuilder(Node)))
    assert (type(root[0]), root[0].parent, root[0].tail) == (Node, root, "t")


def test_a_builder_refuses_a_second_root():
    builder = TreeBuilder()
    builder.end(builder.start("a", {}).tag)
    with raises(ElementTree.ParseError, "multiple elements on top level"):
        builder.start("b", {})


def test_a_tree_keeps_text_tails_and_comments():
    builder = ElementTree.TreeBuilder(insert_comments=True)
    source = "<a>x<!--c-->y<b>" + "z\n" * 9000 + "</b>t</a>"
    root = ElementTree.fromstring(source, ElementTree.XMLParser(target=builder))
    assert [(child.text, child.tail) for child in root] == [("c", "y"), ("z\n" * 9000, "t")]
    assert ElementTree.tostring(root, "unicode") == source


def test_searches_tell_tags_from_paths():
    root = ElementTree.fromstring('<a xmlns:n="http://u/"><b>1<c/></b><n:b n:k="v"/><b/></a>')
    assert [len(root.findall(path)) for path in ("b", "{http://u/}b", "{*}b", "{}b", "*", "b/c", ".")] == [
        2,
        1,
        3,
        2,
        3,
        1,
        1,
    ]
    assert (root.findtext("b"), root.findtext("{http://u/}b"), root.findtext("c", 0)) == ("1", "", 0)
    assert [element.tag for element in root.iter()] == ["a", "b", "c", "{http://u/}b", "b"]
    assert root[1].attrib == {"{http://u/}k": "v"}


def test_a_path_may_have_a_namespace_at_each_step():
    root = ElementTree.fromstring('<a xmlns="http://u.v/w"><b><c>text</c></b></a>')
    path = "{http://u.v/w}b/{http://u.v/w}c"
    assert root.findall(path) == [root.find(path)] == [root[0][0]]
    assert root.findtext(path) == root.findtext("{*}b/{http://u.v/w}c") == "text"
    assert root.find("{http://u.v/w}b[{http://u.v/w}c]") is root[0]
    assert root.find("") is root.find("b(") is None


def test_a_tree_is_the_same_with_or_without_a_parser_of_ones_own():
    documents = [
        "<a xmlns:n='u' n:k='1'>x<!-- c -->y<?p q?><n:b/>z&amp;<![CDATA[<]]></a>",
        b"<?xml version='1.0' encoding='latin-1'?><a>\xe9</a>",
        "<!DOCTYPE a [<!ENTITY e 'text'>]><a>&e;</a>",
    ]
    for document in documents:
        trees = ElementTree.fromstring(document), ElementTree.fromstring(document, ElementTree.XMLParser())
        assert ElementTree.tostring(trees[0]) == ElementTree.tostring(trees[1])
    with raises(ElementTree.ParseError, "mismatched tag: line 1, column 8"):
        ElementTree.fromstring("<a><b></a>")
    with raises(ElementTree.ParseError, "undefined entity &e;"):
        ElementTree.fromstring("<!DOCTYPE a SYSTEM 'none'><a>&e;</a>")
