"""Trees are built natively, and the commonest searches go round ElementPath."""

import _tree_builder


class TreeBuilder(_tree_builder.Builder):
    """Builds a tree of elements from calls of start, data and end."""

    def __init__(
        self,
        element_factory: Callable[[str, dict[str, str]], Element] | None = None,
        *,
        comment_factory: Callable[[str], Element] | None = None,
        pi_factory: Callable[[str, str | None], Element] | None = None,
        insert_comments: bool = False,
        insert_pis: bool = False,
    ) -> None:
        super().__init__(Element if element_factory is None else element_factory, _Element_Py)
        self._comment_factory = Comment if comment_factory is None else comment_factory
        self._pi_factory = ProcessingInstruction if pi_factory is None else pi_factory
        self.insert_comments, self.insert_pis = insert_comments, insert_pis

    def comment(self, text: str) -> Element:
        """Make a comment, and add it if insert_comments is true."""
        element = self._comment_factory(text)
        if self.insert_comments:
            self._insert(element)
        return element

    def pi(self, target: str, text: str | None = None) -> Element:
        """Make a processing instruction, and add it if insert_pis is true."""
        element = self._pi_factory(target, text)
        if self.insert_pis:
            self._insert(element)
        return element


_set_up_parser = XMLParser.__init__


def _set_up_native_parser(self: XMLParser, *, target: object = None, encoding: str | None = None) -> None:
    if is_own := target is None:
        target = TreeBuilder()
    if (
        type(self) is XMLParser
        and type(target) is TreeBuilder
        and (is_own or not vars(target).keys() & {"start", "end"})
    ):
        self._start, self._end = target._start_from_expat, target.end
    _set_up_parser(self, target=target, encoding=encoding)


class _HasDoctypeError(Exception):
    pass


def _refuse_doctype(*details: object) -> None:
    raise _HasDoctypeError


_parse_with = XML


def XML(text: str | bytes, parser: XMLParser | None = None) -> Element:
    """Parse a document, and return its root element."""
    if not parser:
        # A sound document with no DTD needs only three handlers. Any other is parsed again in the usual way.
        from xml.parsers import expat

        builder, reader = _tree_builder.Builder(Element, _Element_Py), expat.ParserCreate(None, "}")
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


fromstring = XML

_PATH_SYNTAX = frozenset("/*[@.")


def _is_plain_tag(path: object, namespaces: object) -> bool:
    if type(path) is not str or namespaces is not None:
        return False
    uri, _, name = path.partition("}")
    return uri not in ("{", "{*") and _PATH_SYNTAX.isdisjoint(name if uri.startswith("{") else path)


def _find(self: Element, path: str, namespaces: dict[str, str] | None = None) -> Element | None:
    """The first element that path matches, or None."""
    if not _is_plain_tag(path, namespaces):
        return ElementPath.find(self, path, namespaces)
    for child in self._children:
        if child.tag == path:
            return child
    return None


def _findall(self: Element, path: str, namespaces: dict[str, str] | None = None) -> list[Element]:
    """The elements that path matches."""
    if not _is_plain_tag(path, namespaces):
        return ElementPath.findall(self, path, namespaces)
    return [child for child in self._children if child.tag == path]


def _findtext(
    self: Element, path: str, default: object = None, namespaces: dict[str, str] | None = None
) -> object:
    """The text of the first element that path matches, or default if there is none."""
    element = _find(self, path, namespaces)
    return default if element is None else "" if element.text is None else element.text


def _iter(self: Element, tag: str | None = None) -> Iterator[Element]:
    """This element and all below it, in document order; with tag, only those that have it."""
    wants_all = tag is None or tag == "*"
    levels = [iter((self,))]
    while levels:
        for element in levels[-1]:
            if wants_all or element.tag == tag:
                yield element
            if element._children:
                levels.append(iter(element._children))
                break
        else:
            levels.pop()


XMLParser.__init__ = _set_up_native_parser
Element.find, Element.findall, Element.findtext, Element.iter = _find, _findall, _findtext, _iter
