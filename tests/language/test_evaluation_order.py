"""Variables are used in place, so these check that no store changes an operand that was already computed."""

from harness import raises


def test_walrus_does_not_change_an_earlier_operand():
    x = 1
    assert x + (x := 10) + x == 21
    assert (x, (x := 2), x) == (10, 2, 2)
    x += (x := 5)
    assert x == 7
    assert [x, [x := i for i in (8, 9)], x] == [7, [8, 9], 9]
    assert (lambda y: y + (y := 3))(1) == 4


def test_parallel_assignment_reads_everything_first():
    a, b, c = 1, 2, 3
    a, b, c = b, c, a
    assert (a, b, c) == (2, 3, 1)
    a, b = b, a + b
    assert (a, b) == (3, 5)
    a, a = 1, 2
    assert a == 2
    (a, b), c = (c, a), b
    assert (a, b, c) == (1, 2, 5)


def test_targets_are_stored_from_left_to_right():
    items, i = [0, 0], 0
    i, items[i] = 1, 7
    assert items == [0, 7]
    items[i], i = iter((8, 0))
    assert (items, i) == ([0, 8], 0)
    pair = (1, 2)
    pair, second = whole = pair
    assert (pair, second, whole) == (1, 2, (1, 2))


def test_a_failed_operation_leaves_its_target_alone():
    x = 1
    with raises(ZeroDivisionError):
        x = x / 0
    with raises(ValueError):
        x, y = [2]
    assert x == 1


def test_return_value_is_fixed_before_finally():
    def f(x):
        try:
            return x
        finally:
            x = 2

    assert f(1) == 1


def test_chained_comparison_evaluates_each_operand_once():
    seen = []

    def note(x):
        seen.append(x)
        return x

    assert (note(1) < note(2) < note(0) < note(9)) is False
    assert not note(1) < note(2) < note(0) < note(9)
    assert 1 if note(3) < note(4) <= 4 else 0
    assert seen == [1, 2, 0, 1, 2, 0, 3, 4]


def test_nested_boolean_operators_give_the_deciding_operand():
    for a in (0, 1):
        for b in (0, 2):
            assert ((a and b) or 3) == (b if a and b else 3)
            assert ((a or b) and 3) == (3 if a or b else b)


def test_a_field_is_formatted_before_the_next_is_computed():
    items = [1]
    assert f"{items}{items.append(2)}{items}" == "[1]None[1, 2]"


def test_a_variable_that_may_be_unbound_is_checked():
    def in_loop():
        x = 0
        for _ in range(2):
            print(end="" * x)
            del x

    def after_handler():
        error = 1
        try:
            1 / 0
        except ZeroDivisionError as error:
            pass
        return error

    def in_comprehension():
        for _ in range(2):
            pass
        return [1 for _ in [1] if late for late in [1]]

    for f in (in_loop, after_handler, in_comprehension):
        with raises(UnboundLocalError):
            f()


def test_temporaries_are_released_at_once():
    dead = []

    class Noisy:
        def __del__(self):
            dead.append(1)

        def __lt__(self, other):
            return False

        __gt__ = __lt__

    def leave_loop():
        for _ in iter([Noisy()].__len__, 0):
            break
        return len(dead)

    assert leave_loop() == 1
    assert not 0 < Noisy() < 1
    assert len(dead) == 2
    match [Noisy(), 1]:
        case [_, 2]:
            raise AssertionError
        case _:
            assert len(dead) == 3


def test_long_displays_calls_and_closures():
    names = [f"v{i}" for i in range(200)]
    listed = ", ".join(names)
    source = f"""
def outer({listed}):
    {listed} = [{listed}]
    def inner():
        return ({listed}), {{{listed}}}, f"{"".join("{" + name + "}" for name in names)}", dict({", ".join(f"{n}={n}" for n in names)})
    return inner()
result = outer({", ".join(map(str, range(200)))})
"""
    space = {}
    exec(source, space)
    numbers = range(200)
    assert space["result"] == (
        tuple(numbers),
        set(numbers),
        "".join(map(str, numbers)),
        dict(zip(names, numbers)),
    )


def test_what_an_object_holds_is_finalised_in_cpythons_order():
    log = []

    class Noisy:
        def __init__(self, name):
            self.name = name

        def __del__(self):
            log.append(self.name)

    def with_locals(parameter):
        first, second = Noisy(1), Noisy(2)
        return first is second

    def order_after(action):
        log.clear()
        action()
        return log

    for _ in range(2000):
        assert order_after(lambda: with_locals(Noisy(0))) == [2, 1, 0]
        assert order_after(lambda: (Noisy(0), Noisy(1), Noisy(2))) == [2, 1, 0]
        assert order_after(lambda: {0: Noisy(0), 1: Noisy(1)}) == [0, 1]
    assert order_after(lambda: [Noisy(i) for i in range(41)]) == list(range(40, -1, -1))


def test_operands_are_released_last_first():
    freed = []

    class Mortal:
        def __init__(self, tag):
            self.tag = tag

        def __del__(self):
            freed.append(self.tag)

    class Ignoring:
        def __new__(cls, *args, **keywords):
            return None

    for _ in range(3000):
        Ignoring(Mortal(1), Mortal(2), named=Mortal(3))
        str.format("", Mortal(4), Mortal(5))
        are_equal = Mortal(6) == Mortal(7)
        assert freed == [3, 2, 1, 5, 4, 7, 6] and not are_equal
        freed.clear()
