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
