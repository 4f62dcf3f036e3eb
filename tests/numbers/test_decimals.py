"""_decimal, mostly against the version in Python."""

import _decimal
import _pydecimal
import operator
import pickle
import random
from _decimal import Context, Decimal, Inexact, InvalidOperation, getcontext, localcontext
from fractions import Fraction

from harness import raises


def outcome(module, settings, operation, *texts):
    with module.localcontext(module.Context(traps=[], flags=[], **settings)) as context:
        result = operation(*map(module.Decimal, texts))
        return str(result), sorted(signal.__name__ for signal, raised in context.flags.items() if raised)


def test_arithmetic_agrees_with_the_python_version():
    source = random.Random(2)

    def number():
        return (
            f"{source.choice('+-')}{source.randrange(10 ** source.randrange(22))}e{source.randrange(-12, 9)}"
        )

    for _ in range(250):
        settings = {
            "prec": source.choice((3, 18, 19, 28)),
            "Emin": -15,
            "Emax": 25,
            "clamp": source.randrange(2),
        }
        texts = number(), number()
        for operation in (
            operator.add,
            operator.sub,
            operator.mul,
            operator.truediv,
            operator.mod,
            operator.lt,
        ):
            assert outcome(_decimal, settings, operation, *texts) == outcome(
                _pydecimal, settings, operation, *texts
            )


def test_conversions_are_exact():
    assert Decimal(0.1) == Fraction(0.1) != Decimal("0.1")
    assert int(Decimal(-(7**100))) == -(7**100)
    assert Decimal(" 1_0.५ ").as_tuple() == (0, (1, 0, 5), -1)
    assert Decimal((1, (1, 2), 3)).as_integer_ratio() == (-12000, 1)
    assert Decimal.from_number(0.5) == Decimal("0.5")
    assert hash(Decimal("-12.5e-30")) == hash(Fraction("-12.5e-30"))


def test_a_trapped_signal_raises_with_its_conditions():
    with raises(InvalidOperation, "ConversionSyntax"):
        Decimal("one")
    with localcontext(prec=2, traps=[Inexact]), raises(Inexact):
        operator.truediv(Decimal(1), 3)
    assert getcontext().prec == 28


def test_flags_end_with_their_context():
    context = Context(prec=1)
    context.add(11, 1)
    flags = context.flags
    assert flags is context.flags
    assert flags[Inexact]
    del context
    with raises(ValueError, "invalid signal dict"):
        len(flags)


def test_formats():
    number = Decimal("-12345.675")
    assert (f"{number:,.2f}", f"{number:_.3_f}", f"{number:.1e}") == ("-12,345.68", "-12_345.675", "-1.2e+4")


def test_interchange_contexts_pickle():
    context = pickle.loads(pickle.dumps(_decimal.IEEEContext(64)))
    assert (context.prec, context.Emax, context.clamp) == (16, 384, 1)
