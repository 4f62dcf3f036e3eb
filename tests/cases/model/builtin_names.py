# Every built-in name, and every attribute of each built-in type, as CPython 3.14 lists them.
import builtins
import types

ADDED_BY_SITE = {"copyright", "credits", "exit", "help", "license", "quit"}
PRIVATE_TO_CPYTHON = {"_co_code_adaptive", "_varname_from_oparg"}
print("builtins:", *sorted(set(dir(builtins)) - ADDED_BY_SITE))

classes = [value for module in (builtins, types) for name, value in vars(module).items() if name[0] != "_"]
views = [{}.keys(), {}.values(), {}.items()]
iterables = [[], (), "", "é", b"", bytearray(), {}, set(), range(1), range(1 << 70), *views]
classes += [type(each) for each in [*views, *map(iter, iterables), reversed([]), reversed({}), iter(int, 1)]]

print("object:", *dir(object))
for cls in sorted({each for each in classes if isinstance(each, type)}, key=lambda each: each.__name__):
    if cls is not object:
        print(
            f"{cls.__name__}({cls.__base__.__name__}):",
            *sorted(set(dir(cls)) - set(dir(cls.__base__)) - PRIVATE_TO_CPYTHON),
        )
