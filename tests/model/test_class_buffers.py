"""`__buffer__` and `__release_buffer__`."""

from harness import raises


def test_a_class_lends_a_view_and_hears_of_its_release():
    events = []

    class Lender:
        def __buffer__(self, flags):
            self.view = memoryview(b"abc")
            return self.view

        def __release_buffer__(self, view):
            events.append(view is self.view)

    with memoryview(Lender()) as view:
        assert view.tobytes() == b"abc" and events == []
    assert events == [True]


def test_only_a_memoryview_may_be_lent():
    class Wrong:
        def __buffer__(self, flags):
            return b"abc"

    with raises(TypeError, "__buffer__ returned non-memoryview object"):
        memoryview(Wrong())


def test_a_native_subclass_hears_once_and_can_then_be_resized():
    released = []

    class Watched(bytearray):
        def __release_buffer__(self, view):
            released.append(view.tobytes())

    data = Watched(b"ab")
    with memoryview(data), raises(BufferError):
        data.append(0)
    data.append(99)
    assert released == [b"ab"]


def test_native_types_show_their_buffer_as_methods():
    data = bytearray(b"ab")
    view = data.__buffer__(0)
    assert view.obj is data
    with raises(ValueError, "is not this object"):
        bytearray().__release_buffer__(view)
    data.__release_buffer__(view)
    data.append(99)
    with raises(BufferError):
        b"ab".__buffer__(1)
