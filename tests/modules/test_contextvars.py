from contextvars import Context, ContextVar, Token, copy_context

from harness import raises


def test_a_copy_and_its_source_change_apart():
    variable = ContextVar("variable")
    with variable.set(1):
        copy = copy_context()
        variable.set(2)
        assert copy.run(variable.get) == 1
        copy.run(variable.set, 3)
        assert (variable.get(), copy[variable]) == (2, 3)
    with raises(LookupError):
        variable.get()


def test_a_token_works_once_and_only_where_it_was_made():
    variable = ContextVar("variable", default=0)
    token = variable.set(1)
    assert token.old_value is Token.MISSING
    with raises(ValueError, "different Context"):
        Context().run(variable.reset, token)
    variable.reset(token)
    assert variable.get() == 0
    with raises(RuntimeError, "already been used"):
        variable.reset(token)


def test_a_context_is_entered_once_at_a_time():
    context = Context()
    with raises(RuntimeError, "already entered"):
        context.run(context.run, int)
    assert context.run(int, "11", base=2) == 3
