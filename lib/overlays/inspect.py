_closure_variables_but_attributes = getclosurevars


def getclosurevars(func: object) -> ClosureVars:
    """The nonlocal, global, built-in and unresolved names that a function refers to."""
    found = _closure_variables_but_attributes(func)
    reads = dis.get_instructions(func)
    found.unbound.update(each.argval for each in reads if each.opname in ("GET_ATTRIBUTE", "LOAD_METHOD"))
    return found
