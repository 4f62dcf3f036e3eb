"""Expat calls a native TreeBuilder directly. `_elementtree` has no XMLParser, which CPython's has for that."""

_set_up_parser = XMLParser.__init__


def _set_up_native_parser(self: XMLParser, *, target: object = None, encoding: str | None = None) -> None:
    if target is None:
        target = TreeBuilder()
    if type(self) is XMLParser and type(target) is TreeBuilder:
        self._start, self._end = target._start_from_expat, target.end
    _set_up_parser(self, target=target, encoding=encoding)


class _HasDoctypeError(Exception):
    pass


def _refuse_doctype(*details: object) -> None:
    raise _HasDoctypeError


_parse_with = XML


def _parse_directly(text: str | bytes, parser: XMLParser | None = None) -> Element:
    """Parse a document, and return its root element."""
    if not parser:
        # A sound document with no DTD needs only three handlers. Any other is parsed again in the usual way.
        from xml.parsers import expat

        builder, reader = TreeBuilder(), expat.ParserCreate(None, "}")
        reader.StartElementHandler, reader.EndElementHandler = builder._start_from_expat, builder.end
        reader.CharacterDataHandler, reader.StartDoctypeDeclHandler = builder.data, _refuse_doctype
        reader.buffer_text = reader.ordered_attributes = True
        try:
            reader.Parse(text, True)
        except expat.error, _HasDoctypeError:
            pass
        else:
            return builder.close()
    return _parse_with(text, parser)


if Element is not _Element_Py:
    XMLParser.__init__ = _set_up_native_parser
    XML = fromstring = _parse_directly
    XML.__name__ = XML.__qualname__ = "XML"
