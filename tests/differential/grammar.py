"""The shapes of generated programs, as templates.

In a template `<int>` stands for an expression of that kind, `<$int>` for a variable that holds one, and `<block>`
or `<loop>` for indented statements. Semicolons separate templates, and `3x` makes one three times as likely.
No form may depend on addresses, on the order of a set of strings, or on time, and each keeps its result small.
"""

import re


def forms(text: str) -> list[str]:
    found = re.findall(r"(?:(\d)x )?(\S.*?)(?: ; |$)", text, re.MULTILINE)
    return [form for weight, form in found for _ in range(int(weight or 1))]


def tables(**texts: str) -> dict[str, list[str]]:
    return {kind: forms(text) for kind, text in texts.items()}


# How many variables of each kind a function has. They are named `int0`, `int1` and so on.
VARIABLES = dict.fromkeys(["dict", "tuple", "set", "bytes", "queue", "table", "array"], 1)
VARIABLES |= dict.fromkeys(["int", "float", "num", "str", "list", "obj", "any", "vector", "held"], 2)

INITIAL_VALUES = {
    "int": "i + <small>",
    "float": "i * 0.25",
    "num": "i",
    "str": "'ab'",
    "list": "[i, 2, 3.5]",
    "dict": "{0: 1, 1: 2, 'a': 3}",
    "tuple": "(i, 1, 2)",
    "obj": "OBJECTS[(i + <small>) % len(OBJECTS)]",
    "any": "i",
    "set": "{1, 'a'}",
    "bytes": "bytearray(b'abc')",
    "queue": "deque([1, 2.5, 3], 5)",
    "table": "defaultdict(int)",
    "array": "array('<code>', [1, 2, 3])",
    "vector": "Vector(i, 0.5)",
    "held": "None",
}

BOUNDARIES = [2**7, 2**8, 2**15, 2**30, 2**31, 2**32, 2**53, 2**62, 2**63, 2**64]
EDGES = [f"({sign * (edge + step)})" for edge in BOUNDARIES for step in (-1, 0, 1) for sign in (1, -1)]

LEAVES = tables(
    small="0 ; 1 ; 2 ; 3 ; 7 ; (-1) ; (-2) ; (i % 5)",
    edge_float="""
        0.0 ; (-0.0) ; 5e-324 ; 5e-39 ; 6e-39 ; 6.8e38 ; 6.9e38 ; 1e308 ; 9007199254740993.0 ; INF ; NAN
    """,
    divisor="1 ; 2 ; 3 ; 8 ; 10 ; (-1) ; (-7) ; 1000003",
    name="a ; b ; c",
    keywords="{} ; {'last': i} ; {'other': 1, 'last': 2} ; {'first': 1} ; dict(last=1, more=i) ; <$dict>",
    code="b ; B ; h ; H ; i ; I ; q ; Q ; f ; 3x d",
    constant="1 ; 2 ; (-3) ; 0.5 ; <edge>",
    compare="< ; <= ; == ; != ; > ; >=",
    int="3x <$int> ; 2x i ; <small> ; <edge> ; GLOBAL_INT ; 255 ; 1000",
    float="3x <$float> ; 0.5 ; 1.5 ; (-2.25) ; 0.1 ; 1e10 ; <edge_float>",
    num="2x <$num> ; <$int> ; <$float> ; True ; GLOBAL_NUM",
    bool="(i & 1) ; (i % 3 == 0) ; (i > 50) ; (<$int> > <small>) ; True ; False",
    str="2x <$str> ; '' ; 'a' ; 'abc' ; 'a b,c' ; 'abcdefghijk' ; 'abcdefghijé' ; 'é' ; '日本語' ; '\\U0001f40d' ; '\\ud800'",
    key="<small> ; 'a' ; 'b' ; 1.0 ; True",
    list="3x <$list> ; [1, 2, 3] ; [<$float>, <$int>, 0]",
    tuple="<$tuple> ; (1, 2.5, 3)",
    dict="2x <$dict> ; {0: 1, 'a': 2.5}",
    obj="3x <$obj> ; OBJECTS[i % len(OBJECTS)]",
    any="2x <$any> ; None",
    iterable="range(3) ; range(<small>, 4) ; range(5, 0, -2) ; <$tuple> ; <$list>[:4]",
    error="""
        ValueError ; KeyError ; ZeroDivisionError ; ArithmeticError ; TypeError ; LookupError
    """,
    set="2x <$set> ; {1, 2}",
    live="<$list> ; <$dict>.values() ; <$queue> ; <$bytes> ; <$str> ; <$tuple>",
    vector="2x <$vector> ; Vector(i, 1) ; Vector(<$float>)",
    held="2x Mortal(<small>) ; None",
    index="2x <small> ; <$int> ; (-i) ; True ; <edge> ; Index(<small>)",
    fold="sum ; sum ; min ; max ; any ; all",
    curve="sin ; cos ; exp ; sqrt ; log ; ceil ; trunc ; fabs ; atan ; isfinite",
)
LEAVES["edge"] = EDGES

BRANCHES = tables(
    small="(<int> % 4) ; (<int> & 3)",
    divisor="(<int> | 1) ; <int>",
    int="""
        3x (<int> + <int>) ; 3x (<int> - <int>) ; 3x (<int> * <int>) ; (<int> // <divisor>)
        (<int> % <divisor>) ; divmod(<int>, <divisor>)[i & 1] ; (<int> & <int>) ; (<int> | <int>)
        (<int> ^ <int>) ; (-<int>) ; (~<int>) ; abs(<int>) ; (<int> << (<int> % 70)) ; (<int> >> (<int> % 70))
        (<int> << 3) ; (<int> >> 1) ; (<int> ** (<int> % 3)) ; pow(<int>, 5, 1009) ; (<int>).bit_length()
        hash(<int>) ; min(<int>, <int>) ; max(<int>, <int>) ; (<int> if <bool> else <int>) ; (<int> or <int>)
        len(<str>) ; len(<list>) ; len(<dict>) ; len(<tuple>) ; (<bool> + <bool>) ; int(<float> % 1e20)
        <str>.find(<str>) ; <str>.count('a') ; ord((<str> + 'z')[0]) ; round(<float> % 1e6)
        sum(range(<small>)) ; sum(k * <int> for k in range(3)) ; next(counter) ; bump(<small>)
        (lambda k, step=<small>: k + step)(<int>) ; len(<set>) ; <$bytes>[<small>] ; <$bytes>[i % 3]
        len(<$queue>) ; floor(<float> % 1e9) ; isqrt(abs(<int>)) ; gcd(<int>, <int>)
        bisect_left([1, 5, 9], <num>) ; int(<num> % 100) ; descend(<int> % 5) ; Pair(<int>, <int>).y
        flexible(<int>, *<tuple>[:1], last=<small>) ; flexible(first=<int>) ; flexible(<int>, **{'other': 1})
        flexible(*<tuple>[:1], **<keywords>) ; forward(<int>, other=<small>, last=<int>) ; forward(<int>, **<keywords>)
        caller_line() ; <$table>[<key>] ; len(range(<small>, 9, 2)) ; finish(task(<int>))
        (Mortal(<small>).tag + <int>) ; len(<obj>) ; int(<float>) ; (<int> >> <small>) ; (<int> << <small>)
        (<int> // 4) ; (<int> % 8) ; (<int> // -2) ; (<int> * -1) ; min(<int>, <int>, <int>) ; ord(<str>)
        seen(<int>) ; drive(gather(<small>)) ; settings.level ; settings.twice(<int>) ; <$bytes>[<index>]
        <list>.index(<num>) ; <tuple>.count(<num>) ; holding(<held>, <$held>, <int>) ; hash(<tuple>[:0])
    """,
    float="""
        2x (<float> + <float>) ; 2x (<float> - <float>) ; 2x (<float> * <float>) ; 2x (<float> * <int>)
        (<int> + <float>) ; (<float> / <divisor>) ; (<int> / <divisor>) ; (<float> / <float>)
        (<float> // <float>) ; (<float> % <float>) ; (-<float>) ; abs(<float>) ; float(<int>) ; (<float> ** 2)
        (abs(<float>) ** 0.5) ; sqrt(abs(<float>)) ; round(<float>, <small>) ; min(<float>, <float>)
        max(<float>, <float>) ; (<float> if <bool> else <float>) ; math.copysign(<float>, <num>)
        math.fmod(<float>, <num>) ; (<int> - <float>) ; (<float> * <$float> + <$float> / 4)
    """,
    num="""
        <int> ; <float> ; (<num> + <num>) ; (<num> - <num>) ; (<num> * <num>) ; (<num> / <divisor>)
        (<num> // <divisor>) ; (<num> % <divisor>) ; (-<num>) ; abs(<num>) ; max(<num>, <num>)
        (<int> if <bool> else <float>) ; <list>[<small>] ; <$list>[i % 3] ; sum(<list>) ; <tuple>[<small>]
        <dict>.get(<key>, <num>) ; <$dict>[<key>] ; 2x <call> ; (<num> and <num>) ; 2x <obj>.<name>
        <obj>.method(<num>) ; (<obj> + <num>) ; (<num> + <obj>) ; (<obj> + <obj>) ; <obj>[<small>]
        <obj>(<num>) ; getattr(<obj>, '<name>', <num>) ; Slotted(<num>).x ; Pair(<num>, 1)[<small>]
        min(<list>) ; max(<tuple>, key=abs) ; sum(<$dict>.values()) ; <$dict>.setdefault(<key>, <small>)
        <$queue>[<small>] ; (<num>, <num>)[i & 1] ; [<num>, <num>][<small>] ; next(iter(<iterable>), 0)
        sum(<iterable>) ; caller_local('<$num>') ; float(<num>) ; round(<num> % 50) ; math.<curve>(<num> % 30)
        math.<curve>(<float>) ; <vector>.x ; <vector>.total ; swap((<num>, <num>))[0] ; scale(<num>, <small>)
        scale(<num>, factor=<small>) ; apply(max, <num>, <num>) ; apply(apply, scale, <num>) ; <list>[<index>]
        <tuple>[<index>] ; <fold>(<num> - k for k in <iterable>) ; <fold>(seen(k) for k in <iterable>)
        <fold>(<iterable>) ; <fold>([k * <num> for k in <iterable>]) ; Sparse(<dict>)[<key>] ; seen(<num>)
        (lambda *rest: rest[-1])(<num>, <num>) ; Slotted(Vector((<num>, 1))).x.x[0] ; (<bool> * <num>)
        2x <$array>[i % 3] ; <$array>[<index>] ; scale(*<list>[:2]) ; first_above(<iterable>, <num>)
        <$dict>['a'] ; <dict>.get('a', <num>) ; min(<int>, <float>) ; max(<float>, <small>) ; max(<list>)
    """,
    bool="""
        2x (<int> <compare> <int>) ; 2x (<float> <compare> <float>) ; 2x (<num> <compare> <num>)
        (<int> <compare> <float>) ; (<int> < <int> <= <int>) ; (<str> <compare> <str>) ; (<str> in <str>)
        (not <any>) ; (<bool> and <bool>) ; (<bool> or <bool>) ; (<any> is None) ; (<any> == <any>)
        (<int> in <list>) ; (<key> not in <dict>) ; (<small> in (0, 2, 7)) ; (<obj> < <obj>) ; bool(<obj>)
        isinstance(<any>, (int, str)) ; isinstance(<obj>, <class>) ; (type(<any>) is float)
        hasattr(<obj>, '<name>') ; <str>.startswith(<str>) ; any(k > <small> for k in <list>)
        (<key> in <set>) ; (<set> <compare> <set>) ; (<tuple> <compare> <tuple>) ; (<list> == <list>)
        (<$list> is <list>) ; (<$obj> is <obj>) ; isnan(<float>) ; (<obj> in [<obj>, <num>]) ; all(<iterable>)
        <str>.isalpha() ; (<any> < <any>) ; (<vector> is <vector>) ; (<$held> is None) ; (<any> != None)
        (<vector> == <vector>) ; (Key(<small>) in [Key(1), Key(2)]) ; isinstance(<any>, int | Vector)
        (sys.exception() is None) ; (<str> == 'abcdefghijk') ; (not <float>) ; (not (<$held>, <held>))
    """,
    str="""
        (<str> + <str>) ; (<str> * <small>) ; <str>[<small>:] ; <str>[:<small>] ; <str>[::-1] ; <str>[<small>]
        str(<num>) ; repr(<any>) ; f'{<int>}:{<$any>!r}' ; f'{<float>:.3f}' ; f'{<int>:>8x}'
        ('%s|%5r' % (<num>, <str>)) ; ('%d' % <int>) ; '{}-{}'.format(<num>, <str>) ; chr(<int> % 400)
        <str>.upper() ; <str>.strip('a') ; <str>.replace('a', 'é') ; ','.join(<str>.split())
        ''.join([str(k) for k in <list>]) ; type(<any>).__name__ ; <str>[<index>] ; <str>[<index>:<index>]
        f'{<vector>}{seen(<small>)}' ; repr([<vector>, <num>]) ; str(apply(callers)) ; <str>.partition('b')[2]
    """,
    key="(<int> % 9) ; <str>[:1] ; (<small>, <small>) ; Key(<small>)",
    list="""
        [<num>, <num>, <num>] ; (<list> + <list>) ; (<list> * <small>) ; <list>[<small>:] ; <list>[::2]
        [k + <num> for k in <list>] ; [k for k in <list> if <bool>] ; [*<tuple>, <num>] ; list(<iterable>)
        sorted([<int>, <int>, <int>], reverse=bool(<bool>)) ; [p - q for p, q in zip(<list>, <tuple>)]
        [p - q for p, q in zip(<iterable>, range(<small>, 9, 2))] ; [p * q for p, q in enumerate(<iterable>)]
        <list>[<index>:<index>] ; list(k + <num> for k in <iterable>) ; sorted(<iterable>) ; [*<vector>]
        [get() for get in [lambda: k for k in <tuple>]] ; [p * q for p in <tuple>[:2] for q in <vector>]
    """,
    tuple="(<num>, <num>, <num>) ; tuple(<list>) ; (<tuple> + (<num>,)) ; (*swap(<vector>), 1)",
    dict="""
        {<key>: <num>, <key>: <num>} ; {**<dict>, <key>: <num>} ; {k: <num> for k in range(<small>)}
    """,
    obj="<class>(<num>) ; 2x <$obj>",
    any="""
        <num> ; <str> ; <list> ; <tuple> ; <obj> ; <bool> ; (<any> + <any>) ; (<any> if <bool> else <any>)
        Pair(<num>, <num>) ; Mortal(<small>)
    """,
    iterable="""
        2x <generator> ; range(<$int>, <$int> + 3)[:3] ; reversed(<list>[:4]) ; map(abs, <tuple>[:4])
        list(<dict>.values())[:4] ; (k + <num> for k in <tuple>[:4])
        Countdown(<small>) ; <vector> ; relay(<iterable>) ; relay(relay(<generator>)) ; iter(<tuple>) ; (k for k in <list>[:4] if <bool>)
    """,
    vector="""
        2x Vector(<num>, <num>) ; 2x (<vector> + <vector>) ; (<vector> * <num>) ; (<num> * <vector>) ; (-<vector>)
        <vector>.itself() ; Vector.diagonal(<num>) ; Vector(y=<num>, x=<num>) ; Vector(*<vector>)
        (<vector> if <bool> else <vector>) ; (<vector>, <vector>)[i & 1] ; (<vector> + <num>)
    """,
    held="""
        (<held>, <held>) ; Slotted(<held>) ; Holder(<held>, <held>) ; [<held>, <held>] ; swap((<held>, <held>))[0]
        (<held> if <bool> else <held>) ; holding(<held>, <held>, <held>) ; {1: <held>} ; (<held> or <held>)
        (<held> == <held>) ; isinstance(<held>, type(<held>)) ; '{2}'.format(<held>, <held>, 1)
    """,
    set="""
        {<key>, <key>} ; {k % 5 for k in range(<small>)} ; set(<key> for k in <iterable>) ; (<set> | <set>) ; (<set> & <set>)
    """,
    live="reversed(<$list>)",
)

# `@` is a variable of that kind.
ASSIGNMENTS = tables(
    int="""
        3x @ = <int> ; 3x @ += <int> ; @ *= <int> ; @ -= 1 ; @ ^= <int> ; @ <<= 1 ; @ //= <divisor>
        @, <$int> = <$int>, <int> % LIMIT ; note(@ + (@ := <int>) + @)
    """,
    float="3x @ = <float> ; @ += <float> ; @ *= <num>",
    num="""
        3x @ = <num> ; @ += <num> ; @ *= <num> ; @, *rest = <list> ; _, @, _ = <tuple>
        @ = <$obj>.<name> = tame(<num>) ; @, _ = Pair(<num>, <num>) ; @, (_, _) = <num>, <tuple>[:2]
        @, <$any> = <$num>, @ ; _, *rest, @ = <tuple>
    """,
    str="@ = <str> ; @ += <str>",
    list="""
        @ = <list> ; @ += <tuple> ; @.extend(<list>) ; @.append(<num>) ; @[<small>] = <num> ; @[i % 3] += <num>
        @[<small>:<small>] = <tuple> ; @.insert(<small>, <num>) ; @.reverse() ; note(@.pop()) ; del @[<small>]
        heappush(@, <int>) ; @.sort() ; @[0], @[i % 3] = @[i % 3], @[0] ; @ = <$list>
    """,
    dict="""
        @ = <dict> ; @['a'] = <num> ; @['a'] += <small> ; @[<key>] = <num> ; @[<key>] += <num> ; @.pop(<key>, 0) ; del @[<key>]
    """,
    tuple="@ = <tuple> ; @ = Pair(<num>, <num>)",
    obj="@ = <obj>",
    any="@ = <any> ; @ += <any> ; @ = Mortal(<small>) ; @ = None",
    set="@.add(<key>) ; @.discard(<key>) ; @ |= <set>",
    bytes="@[<small>] = <int> % 300 ; @.append(<int> & 255)",
    queue="@.append(tame(<num>)) ; @.appendleft(@.pop())",
    table="3x @[<key>] += <small> ; del @[<key>] ; @ = Counter(@)",
    array="3x @[i % 3] = <num> ; @[<index>] = <int> ; @[i % 3] += <small> ; @ = array('<code>', [1, 2, 3])",
    vector="""
        3x @ = <vector> ; @ += <vector> ; @.x = <num> ; @.y += <num> ; @.total = <num> ; @[<small>] = <num>
        @.x, @.y = @.y, @.x ; @, <$vector> = <vector>, @
    """,
    held="3x @ = <held> ; @ = None ; @, _ = <held>, 1 ; @, <$held> = <held>, @ ; @ = <$held> or <held>",
)

# Each assignment is followed by what keeps its variable small, however often it runs.
LIMITS = {
    "int": "if not -LIMIT < @ < LIMIT: @ %= 1000003",
    "str": "if len(@) > 24: @ = @[-5:]",
    "list": "@ = tame(@)",
    "tuple": "@ = tame(@)",
    "dict": "@ = tame(@)",
    "num": "if type(@) is int and not -LIMIT < @ < LIMIT: @ %= 1000003",
    "any": "@ = tame(@)",
    "set": "if len(@) > 6: @.clear()",
    "bytes": "del @[6:]",
    "vector": "if not (-LIMIT < @.x < LIMIT and -LIMIT < @.y < LIMIT): @.x = @.y = 1",
    "table": "if len(@) > 6: @.clear()",
}

SIMPLE_STATEMENTS = forms("""
    note(<any>) ; note(<int>) ; note(<num>) ; note(<float>) ; note(<bool>) ; note(<str>)
    <obj>.<name> = tame(<num>) ; <$obj>.<name> += <small> ; <call> ; <obj>.method(<num>)
    if <bool>: raise <error>(i) ; assert <bool> or i % 7, <int> ; change_global(<int>) ; Mortal(<small>)
    note(sorted(map(repr, <set>))) ; Slotted(<num>).x += <num> ; note(<vector>) ; <held> ; Vector.made += 1
    poke('<$num>', <small>) ; note(weakref.ref(<vector>)() is None) ; settings.level = <small>
    del <$obj>.<name> ; note(vars(<vector>)) ; vars(<$obj>) ; <vector>.extra = Mortal(<small>)
""")

LOOP_EXITS = ["if <bool>: continue", "if <bool> and i % 4 == 3: break"]

COMPOUND_STATEMENTS = [
    "if <bool>:\n<block>",
    "if <bool>:\n<block>\nelse:\n<block>",
    "if <bool>:\n<block>\nelif <bool>:\n<block>",
    "for item in <iterable>:\n    <$num> = tame(item)\n<loop>",
    "for place, item in enumerate(<iterable>):\n<loop>\nelse:\n<block>",
    "turns<depth> = 0\nwhile (turns<depth> := turns<depth> + 1) < 4 and next(counter) % 4:\n<loop>",
    "try:\n<block>\nexcept Exception as error:\n    caught(error)",
    "try:\n<block>\nexcept <error>:\n<block>\nelse:\n<block>",
    "try:\n<block>\nfinally:\n<block>",
    "with Guard(<bool>):\n<block>",
    (
        "match <any>:\n"
        " case 0 | 1.5 | 'a':\n"
        "<block>\n"
        " case [first, *_] if <bool>:\n"
        "    note(first)\n"
        " case <class>(a=found):\n"
        "    note(found)\n"
        " case int() | None:\n"
        "<block>"
    ),
    "def inner(k):\n    return k + <num>\nnote(inner(<num>))",
    "stream = <generator>\nnote(next(stream, None))\nnote(stream.send(<small>))\nstream.close()",
    "stream = <generator>\nnext(stream, None)\nnote(stream.throw(<error>(i)))",
    "for place, item in enumerate(<live>):\n    if place > 5: break\n    note(item)\n<loop>",
    "for item, other, _ in zip(<live>, <live>, range(4)):\n    note((item, other))\n<loop>",
    (
        "turns<depth> = 0\n"
        "for key, item in <$dict>.items():\n"
        "    note(key)\n"
        "    if (turns<depth> := turns<depth> + 1) > 3: break\n"
        "<loop>"
    ),
    "turns<depth> = 0\nfor item in <$list>:\n    if (turns<depth> := turns<depth> + 1) > 3: break\n<loop>",
    "pair = [<num>, <num>]\nalias = pair\nif <bool>:\n<block>\nalias.append(1)\nnote(pair)",
    (
        "point = Slotted(<num>)\n"
        "held = (point, <float>)\n"
        "if <bool>:\n"
        "<block>\n"
        "point.x = 2\n"
        "note((held[0].x, held[1]))"
    ),
    "def change():\n    nonlocal int0\n    int0 += 1\n    return 1\nnote(int0 + change() + int0)",
    "try:\n<block>\nexcept Exception as error:\n    raise <error>(i) from error",
    "try:\n<block>\nexcept (<error>, <error>):\n<block>\n    raise",
    "try:\n    raise <error>(<held>)\nexcept Exception:\n<block>\nnote(sys.exception() is None)",
    (
        "turns<depth> = 0\n"
        "for item in range(<int>, <int>, <divisor>):\n"
        "    note(item)\n"
        "    if (turns<depth> := turns<depth> + 1) > 2: break\n"
        "<loop>"
    ),
    "for item in range(<$int> % 5, <small>, -1):\n    note(item)\n<loop>",
    "for item, other in [(<num>, <vector>), swap((<vector>, <num>))]:\n    note(item)\n<loop>",
    # More values than there are registers, all alive across a block.
    (
        "p, q, r, s, t, u, v, w = i + 1, i * 3, i ^ 5, i - 7, i & 6, i | 8, i * i, -i\n"
        "pp, qq, rr, ss, tt, uu, vv = i / 3, i * 0.5, i + 0.25, i - 0.75, i / 7, i * 1e39, <float>\n"
        "if <bool>:\n"
        "<block>\n"
        "note((p + q + r + s + t + u + v + w, pp - qq, rr * ss, tt + uu, vv))"
    ),
    "one = two = Vector(<num>)\nif <bool>: two = <$vector>\ntwo.x = <small>\nnote((one.x, one is two))",
    "one = Vector(<num>)\ntwo = (one, Vector(one))\nif <bool>:\n<block>\none.x = 3\nnote(two)",
    "one = Vector(<held>)\ntwo = weakref.ref(one)\nif <bool>: one = None\nnote(two() is None)",
    (
        "match <dict>, <vector>:\n"
        " case {0: first, **rest}, Vector(x=0 | 1):\n"
        "    note((first, rest))\n"
        " case {'a': int(first)}, Vector(y=float() as rest) if <bool>:\n"
        "<block>\n"
        " case _, Vector(total=first):\n"
        "    note(first)"
    ),
    "stream = relay(<generator>)\nnext(stream, None)\nnote(stream.throw(<error>(i)))",
    "stream = iter(<iterable>)\nfor item in stream:\n    note((item, next(stream, None)))\n<loop>",
]

# What happens once, when the loop is already hot.
SURPRISES = forms("""
    <$int> = <edge> ; <$num> = <edge_float> ; <$num> = <edge> ; <$float> = <edge_float> ; <$int> = True
    <$float> = <small> ; <$num> = Number(<small>) ; <$list> = Items(<list>) ; del <$any> ; <$any> = <any>
    globals()['GLOBAL_INT'] = <edge> ; globals()['GLOBAL_NUM'] = <edge_float> ; globals()['fresh'] = 1
    globals()['abs'] = lambda k: 3 ; globals()['len'] = lambda k: 2 ; globals()['max'] = min
    <class>.<name> = <small> ; <class>.<name> = property(lambda self: 11) ; <class>.<name> = Stored('<name>')
    del <class>.<name> ; del <obj>.<name> ; <obj>.__dict__['<name>'] = 0.25 ; <obj>.__dict__.clear()
    <class>.method = lambda self, k: k - 1 ; <obj>.method = lambda k: 5 ; <obj>.__class__ = <class>
    <class>.__add__ = lambda self, k: 9 ; <class>.__getattr__ = lambda self, name: 4 ; <obj>.extra = 1
    <class>.__bool__ = lambda self: False ; <class>.__getitem__ = lambda self, k: k
    <class>.__bases__ = (Base,) ; <function>.__defaults__ = (2.5,)
    <function>.__code__ = (lambda i, num0=0: i).__code__ ; globals()['<function>'] = lambda i, num0=1: num0
    note(sorted(locals())) ; <$dict>.clear() ; <$table> = Counter() ; <$dict> = OrderedDict(<$dict>)
    <$bytes> = b'abc' ; <$tuple> = [1, 2, 3] ; <$str> = 'é日a' ; flexible.__kwdefaults__['last'] = 9
    Slotted.x = 7 ; Slotted.__init__ = lambda self, x: None ; Pair.y = 5
    Key.__eq__ = lambda self, other: self is other ; Slotted.__del__ = lambda self: note('gone')
    <class>.__init__ = lambda self, k: 1 ; watch_calls() ; note(deepest()) ; gc.collect()
    del settings.level ; settings.twice = abs ; settings.__dict__['level'] = 0.5 ; Vector.total = 1
    Vector.__del__ = lambda self: note('gone') ; Vector.__iadd__ = lambda self, other: self ; del <$vector>.x
    Vector.__init__.__defaults__ = (1.5,) ; Vector.__new__ = lambda cls, *args, **keywords: Pair(1, 2)
    Vector.x = Stored('x') ; Vector.__eq__ = lambda self, other: True ; Vector.__bool__ = lambda self: False
    Vector.__getattribute__ = lambda self, name: 1 ; Vector.total.fget.__code__ = (lambda self: 0).__code__
    scale.__closure__[0].cell_contents = max ; globals()['range'] = lambda *args: [1] ; globals()['sum'] = max
    <$dict> = Sparse(<$dict>) ; <$vector>.__dict__ = {'y': 1, 'x': 2} ; Countdown.__next__ = lambda self: 1 // 0
""")

CLASS_MEMBERS = [
    "<name> = <constant>",
    "<name> = Stored('<name>')",
    "<name> = Computed()",
    "@property\ndef <name>(self):\n    return <constant>",
    "def method(self, k):\n    return k + self.<name>",
    "def method(self, k):\n    return super().method(k) * <constant>",
    "@staticmethod\ndef method(k):\n    return -k",
    "@classmethod\ndef method(cls, k):\n    return len(cls.__name__) + k",
    "def __init__(self, k):\n    super().__init__(k)\n    self.<name> = <constant>",
    "def __init__(self, *args, **keywords):\n    super().__init__(*args, **keywords)",
    "def __init__(self, k):\n    self.c = k\n    self.b = <constant>\n    self.a = <constant>",
    "def __add__(self, other):\n    return NotImplemented",
    "def __add__(self, other):\n    note('add')\n    return self.a",
    "def __radd__(self, other):\n    note('radd')\n    return <constant>",
    "def __gt__(self, other):\n    note('gt')\n    return True",
    "def __eq__(self, other):\n    return isinstance(other, Base)",
    "def __len__(self):\n    return 0",
    "def __getattr__(self, name):\n    return len(name)",
    "def __setattr__(self, name, value):\n    note(name)\n    super().__setattr__(name, value)",
]
