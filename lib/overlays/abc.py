"""isinstance and issubclass read the caches of an abstract class without calling its metaclass."""

if ABCMeta.__instancecheck__.__module__ == __name__:  # Not the Python version, from _py_abc.
    from _abc import _trust

    _trust(ABCMeta.__instancecheck__, ABCMeta.__subclasscheck__)
    del _trust
