"""The message and the place of each kind of syntax error: (source, message, (line, offset, end line, end offset))."""

from harness import raises


def check(*rows):
    for source, message, place in rows:
        with raises(SyntaxError) as caught:
            compile(source, "<test>", "exec")
        error = caught.value
        found = (error.msg, (error.lineno, error.offset, error.end_lineno, error.end_offset))
        assert found == (message, place), (source, found)


def test_mistakes_in_tokens():
    check(
        (
            "x = 0777",
            "leading zeros in decimal integer literals are not permitted; use an 0o prefix for octal integers",
            (1, 5, 1, 6),
        ),
        ("x = 1__0", "invalid decimal literal", (1, 6, 1, 6)),
        ("x = 0b12", "invalid digit '2' in binary literal", (1, 8, 1, 8)),
        ("x = 0o8", "invalid digit '8' in octal literal", (1, 7, 1, 7)),
        ("x = 0x", "invalid hexadecimal literal", (1, 6, 1, 6)),
        ("x = 1e+", "invalid decimal literal", (1, 7, 1, 7)),
        ("x = 12abc", "invalid decimal literal", (1, 6, 1, 6)),
        ("x = 5€", "invalid character '€' (U+20AC)", (1, 6, 1, 6)),
        ("x = \x01", "invalid non-printable character U+0001", (1, 5, 1, 5)),
        ("x = 'open", "unterminated string literal (detected at line 1)", (1, 5, 1, 5)),
        (
            "x = 'open\\'",
            "unterminated string literal (detected at line 1); perhaps you escaped the end quote?",
            (1, 5, 1, 5),
        ),
        (
            'x = """open\n\nstill',
            "unterminated triple-quoted string literal (detected at line 3)",
            (1, 5, 1, 5),
        ),
        ("x = ub'a'", "'u' and 'b' prefixes are incompatible", (1, 5, 1, 7)),
        (
            "x = (1,\n  2]",
            "closing parenthesis ']' does not match opening parenthesis '(' on line 1",
            (2, 4, 2, 4),
        ),
        ("x = )", "unmatched ')'", (1, 5, 1, 5)),
        ("x = [1,\n2\ny = 3", "'[' was never closed", (1, 5, 1, 0)),
        ("x = 1 \\ 2", "unexpected character after line continuation character", (1, 8, 1, 0)),
        ("x = 1 + \\", "unexpected EOF while parsing", (1, 10, 1, -1)),
        ("x = b'é'", "bytes can only contain ASCII literal characters", (1, 5, 1, 9)),
        (
            "x = '\\x4'",
            "(unicode error) 'unicodeescape' codec can't decode bytes in position 0-2: truncated \\xXX escape",
            (1, 5, 1, 10),
        ),
        (
            "x = '\\N{no such name}'",
            "(unicode error) 'unicodeescape' codec can't decode bytes in position 0-15: unknown Unicode character name",
            (1, 5, 1, 23),
        ),
        ("x = b'a' 'b'", "cannot mix bytes and nonbytes literals", (1, 13, 1, 14)),
        ("x = $", "invalid syntax", (1, 5, 1, 6)),
    )


def test_mistakes_in_indentation():
    check(
        ("  x = 1", "unexpected indent", (1, 2, 1, -1)),
        ("if x:\n    a\n  b", "unindent does not match any outer indentation level", (3, 4, 3, -1)),
        ("if x:\n\ta\n        b", "inconsistent use of tabs and spaces in indentation", (3, 1, 3, 0)),
        ("if x:\nb", "expected an indented block after 'if' statement on line 1", (2, 1, 2, 2)),
        (
            "def f():\n\nclass C: pass",
            "expected an indented block after function definition on line 1",
            (3, 1, 3, 6),
        ),
        (
            "try:\n    a\nexcept* E:\nb",
            "expected an indented block after 'except*' statement on line 3",
            (4, 1, 4, 2),
        ),
        (
            "match x:\ncase 1: pass",
            "expected an indented block after 'match' statement on line 1",
            (2, 1, 2, 5),
        ),
    )


def test_mistakes_in_expressions():
    check(
        ("f(a b)", "invalid syntax. Perhaps you forgot a comma?", (1, 3, 1, 6)),
        ("x = a if b", "expected 'else' after 'if' expression", (1, 5, 1, 11)),
        ("x = a if b else pass", "expected expression after 'else', but statement is given", (1, 17, 1, 21)),
        ("x = pass if b else c", "expected expression before 'if', but statement is given", (1, 5, 1, 9)),
        ("print 'hello'", "Missing parentheses in call to 'print'. Did you mean print(...)?", (1, 1, 1, 14)),
        ("x = 'a 'b' c'", "cannot mix bytes and nonbytes literals", (1, 14, 1, 15)),
        ("a + not b", "'not' after an operator must be parenthesized", (1, 5, 1, 10)),
        ("a <> b", "invalid syntax.  Maybe you meant '!=' instead of '<>'?", (1, 3, 1, 5)),
        ("if a = 1: pass", "invalid syntax. Maybe you meant '==' or ':=' instead of '='?", (1, 4, 1, 9)),
        (
            "if f() = 1: pass",
            "cannot assign to function call here. Maybe you meant '==' instead of '='?",
            (1, 4, 1, 7),
        ),
        ("(a.b := 1)", "cannot use assignment expressions with attribute", (1, 2, 1, 5)),
        ("(*a)", "cannot use starred expression here", (1, 2, 1, 4)),
        ("(**a)", "cannot use double starred expression here", (1, 2, 1, 4)),
        ("[*a for a in b]", "iterable unpacking cannot be used in comprehension", (1, 2, 1, 4)),
        ("[a, b for a in c]", "did you forget parentheses around the comprehension target?", (1, 2, 1, 6)),
        ("{**a for a in b}", "dict unpacking cannot be used in dict comprehension", (1, 2, 1, 4)),
        ("[a for a b]", "'in' expected after for-loop variables", (1, 10, 1, 11)),
        ("[a for f() in b]", "cannot assign to function call", (1, 8, 1, 11)),
        ("{1: 2, 3}", "':' expected after dictionary key", (1, 8, 1, 0)),
        ("{1: }", "expression expected after dictionary key and ':'", (1, 3, 1, 4)),
        ("{1: *a}", "cannot use a starred expression in a dictionary value", (1, 5, 1, 7)),
        ("é = é é", "invalid syntax", (1, 7, 1, 8)),
    )


def test_mistakes_in_calls():
    check(
        ("f(a=1, b)", "positional argument follows keyword argument", (1, 9, 1, 10)),
        ("f(**a, b)", "positional argument follows keyword argument unpacking", (1, 9, 1, 10)),
        ("f(**a, *b)", "iterable argument unpacking follows keyword argument unpacking", (1, 6, 1, 10)),
        ("f(a for a in b, 1)", "Generator expression must be parenthesized", (1, 3, 1, 15)),
        ("f(1, a for a in b)", "Generator expression must be parenthesized", (1, 6, 1, 18)),
        ("f(a=)", "expected argument value expression", (1, 3, 1, 5)),
        ("f(a.b=1)", 'expression cannot contain assignment, perhaps you meant "=="?', (1, 3, 1, 7)),
        ("f(None=1)", "cannot assign to None", (1, 3, 1, 8)),
        ("f(*a=1)", "cannot assign to iterable argument unpacking", (1, 3, 1, 7)),
        ("f(**a=1)", "cannot assign to keyword argument unpacking", (1, 3, 1, 8)),
        ("f(a=b for b in c)", "invalid syntax. Maybe you meant '==' or ':=' instead of '='?", (1, 3, 1, 5)),
        ("f(*)", "Invalid star expression", (1, 4, 1, 5)),
    )


def test_mistakes_in_targets():
    check(
        (
            "f() = 1",
            "cannot assign to function call here. Maybe you meant '==' instead of '='?",
            (1, 1, 1, 4),
        ),
        ("a, (b, 1) = c", "cannot assign to literal", (1, 8, 1, 9)),
        ("a + 1 += 2", "'expression' is an illegal expression for augmented assignment", (1, 1, 1, 6)),
        ("a, b: int = 1", "only single target (not tuple) can be annotated", (1, 1, 1, 2)),
        ("[a]: int", "only single target (not list) can be annotated", (1, 1, 1, 4)),
        ("f(): int", "illegal target for annotation", (1, 1, 1, 4)),
        ("x = yield = 1", "assignment to yield expression not possible", (1, 5, 1, 10)),
        ("del a, f()", "cannot delete function call", (1, 8, 1, 11)),
        ("del *a", "cannot delete starred", (1, 5, 1, 7)),
        ("for 1 in a: pass", "cannot assign to literal", (1, 5, 1, 6)),
        ("with a as f(): pass", "cannot assign to function call", (1, 11, 1, 14)),
        (
            "t'{a}' = 1",
            "cannot assign to t-string expression here. Maybe you meant '==' instead of '='?",
            (1, 1, 1, 7),
        ),
    )


def test_mistakes_in_parameters():
    check(
        (
            "def f(a=1, b): pass",
            "parameter without a default follows parameter with a default",
            (1, 12, 1, 13),
        ),
        ("def f(/, a): pass", "at least one argument must precede /", (1, 7, 1, 8)),
        ("def f(a, /, b, /): pass", "/ may appear only once", (1, 16, 1, 17)),
        ("def f(*a, /): pass", "/ must be ahead of *", (1, 11, 1, 12)),
        ("def f(a, /*): pass", "expected comma between / and *", (1, 11, 1, 12)),
        ("def f(*): pass", "named arguments must follow bare *", (1, 7, 1, 8)),
        ("def f(*a, *b): pass", "* argument may appear only once", (1, 11, 1, 12)),
        ("def f(*a=1): pass", "var-positional argument cannot have default value", (1, 9, 1, 10)),
        ("def f(**a=1): pass", "var-keyword argument cannot have default value", (1, 10, 1, 11)),
        ("def f(**a, b): pass", "arguments cannot follow var-keyword argument", (1, 12, 1, 13)),
        ("def f(a, (b, c)): pass", "Function parameters cannot be parenthesized", (1, 10, 1, 16)),
        ("def f(a=, b): pass", "expected default value expression", (1, 8, 1, 9)),
        ("lambda (a, b): 1", "Lambda expression parameters cannot be parenthesized", (1, 8, 1, 14)),
        ("lambda *: 1", "named arguments must follow bare *", (1, 9, 1, 10)),
        ("def f: pass", "expected '('", (1, 6, 1, 7)),
        ("def f[](): pass", "Type parameter list cannot be empty", (1, 7, 1, 7)),
        ("def f[*T: int](): pass", "cannot use bound with TypeVarTuple", (1, 9, 1, 14)),
    )


def test_mistakes_in_statements():
    check(
        ("if a\n    pass", "expected ':'", (1, 5, 1, 6)),
        ("while a: pass\nelse\n    pass", "expected ':'", (2, 5, 2, 6)),
        ("if a: pass\nelse: pass\nelif b: pass", "'elif' block follows an 'else' block", (3, 1, 3, 5)),
        ("try: pass\nx = 1", "expected 'except' or 'finally' block", (2, 1, 2, 2)),
        (
            "try: pass\nexcept A, B as e: pass",
            "multiple exception types must be parenthesized when using 'as'",
            (2, 8, 2, 17),
        ),
        ("try: pass\nexcept A as e.x: pass", "cannot use except statement with attribute", (2, 13, 2, 16)),
        (
            "try: pass\nexcept A: pass\nexcept* B: pass",
            "cannot have both 'except' and 'except*' on the same 'try'",
            (3, 1, 3, 8),
        ),
        ("try: pass\nexcept*: pass", "expected one or more exception types", (2, 8, 2, 9)),
        ("import", "Expected one or more names after 'import'", (1, 7, 1, 7)),
        ("import a from b", "Did you mean to use 'from ... import ...' instead?", (1, 1, 1, 16)),
        ("import a as b.c", "cannot use attribute as import target", (1, 13, 1, 16)),
        ("from a import b,", "trailing comma not allowed without surrounding parentheses", (1, 17, 1, 18)),
        ("from a import b as 1", "cannot use literal as import target", (1, 20, 1, 21)),
        ("match a:\n    case b as _: pass", "cannot use '_' as a target", (2, 15, 2, 16)),
        ("match a:\n    case b as c.d: pass", "cannot use attribute as pattern target", (2, 15, 2, 18)),
        ("match a:\n    case C(b=1, 2): pass", "positional patterns follow keyword patterns", (2, 17, 2, 18)),
        ("match a:\n    case 1 + 2: pass", "imaginary number required in complex literal", (2, 14, 2, 15)),
    )


def test_mistakes_in_fields():
    check(
        ("f'{}'", "f-string: valid expression required before '}'", (1, 4, 1, 5)),
        ("f'{a!}'", "f-string: missing conversion character", (1, 6, 1, 7)),
        ("f'{a!x}'", "f-string: invalid conversion character 'x': expected 's', 'r', or 'a'", (1, 6, 1, 7)),
        ("f'{a! r}'", "f-string: conversion type must come right after the exclamation mark", (1, 5, 1, 8)),
        ("f'{a b}'", "invalid syntax. Perhaps you forgot a comma?", (1, 4, 1, 7)),
        ("f'{a;}'", "f-string: expecting '=', or '!', or ':', or '}'", (1, 5, 1, 6)),
        ("f'{a'", "f-string: expecting '}'", (1, 5, 1, 5)),
        ("f'}'", "f-string: single '}' is not allowed", (1, 3, 1, 3)),
        ("f'{a)}'", "f-string: unmatched ')'", (1, 5, 1, 5)),
        (
            "f'{lambda a: 1}'",
            "f-string: lambda expressions are not allowed without parentheses",
            (1, 4, 1, 13),
        ),
        ("f'{a:{b:{c:{d}}}}'", "f-string: expressions nested too deeply", (1, 11, 1, 11)),
        ("t'{=}'", "t-string: valid expression required before '='", (1, 4, 1, 5)),
        ("t'a' 'b'", "cannot mix t-string literals with string or bytes literals", (1, 1, 1, 9)),
        ("f'a", "unterminated f-string literal (detected at line 1)", (1, 1, 1, 1)),
    )
