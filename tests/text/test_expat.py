import gc
import io
from xml.dom import minidom
from xml.etree import ElementTree
from xml.parsers import expat

from harness import raises


def test_the_standard_parsers_read_a_document():
    source = '<a xmlns:n="u" k="中">x&amp;<n:b/></a>'
    root = ElementTree.parse(io.BytesIO(source.encode())).getroot()
    assert (root.attrib, root.text, root[0].tag) == ({"k": "中"}, "x&", "{u}b")
    assert minidom.parseString(source).documentElement.toxml() == source


def test_buffered_text_arrives_in_one_piece():
    pieces = []
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.CharacterDataHandler = pieces.append
    parser.Parse(b"<?xml version='1.0' encoding='cp1252'?><a>\x80&lt;\nb</a>", True)
    assert pieces == ["€<\nb"]


def test_an_error_has_a_code_and_a_place():
    with raises(expat.ExpatError, "mismatched tag: line 2, column 2") as caught:
        expat.ParserCreate().Parse("<a>\n</b>", True)
    assert expat.errors.messages[caught.value.code] == expat.errors.XML_ERROR_TAG_MISMATCH


def test_an_exception_in_a_handler_ends_the_parse():
    seen = []
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda name, attributes: seen.append(name) or 1 / 0
    with raises(ZeroDivisionError):
        parser.Parse("<a><b/></a>", True)
    assert seen == ["a"]


def test_a_handler_may_remove_itself():
    pieces = []
    parser = expat.ParserCreate()
    parser.CharacterDataHandler = lambda text: (
        pieces.append(text) or setattr(parser, "CharacterDataHandler", None)
    )
    parser.Parse(("<a>" + "é" * 5000 + "</a>").encode("utf-16"), True)
    assert len(pieces) == 1


def test_the_parser_of_an_entity_outlives_its_parent():
    names = []
    child = expat.ParserCreate().ExternalEntityParserCreate("")
    gc.collect()
    child.EndElementHandler = names.append
    child.Parse("<a/>", True)
    assert names == ["a"]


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
