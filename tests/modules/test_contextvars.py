import random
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


def test_copies_with_many_variables_act_like_copied_dicts():
    chance, variables = random.Random(1), [ContextVar(str(number)) for number in range(1500)]
    contexts, models = [Context()], [{}]
    for turn in range(6000):
        index, variable = chance.randrange(len(contexts)), chance.choice(variables)
        context, model = contexts[index], models[index]
        token = context.run(variable.set, turn)
        if turn % 5 == 0:
            context.run(variable.reset, token)
        else:
            model[variable] = turn
        if turn % 1000 == 999:
            contexts.append(context.copy())
            models.append(model.copy())
    for context, model in zip(contexts, models, strict=True):
        assert len(context) == len(model) and dict(context.items()) == model and context == context.copy()
        assert [context.get(variable) for variable in variables] == list(map(model.get, variables))
