"""Runs in the sandbox, beside the answer: judge.py code|tests <function>."""

import inspect
import json
import sys


def code(name):
    """The hidden tests keep the data set's own helpers, whatever the answer did to its copies."""
    import hidden
    import solution

    candidate = getattr(solution, name)
    setattr(hidden, name, candidate)
    hidden.check(candidate)
    return {"passed": True}


def lines_of(compiled):
    inner = (lines_of(constant) for constant in compiled.co_consts if inspect.iscode(constant))
    return {line for _, _, line in compiled.co_lines() if line}.union(*inner)


def tests(name):
    """Tests pass if pytest is green and they ran the function. Coverage is of the lines of its body."""
    import pytest
    import solution

    compiled = getattr(solution, name).__code__
    body = lines_of(compiled) - {compiled.co_firstlineno}
    ran = set()

    def trace(frame, _event, _argument):
        if frame.f_code.co_filename != compiled.co_filename:
            return None
        ran.add(frame.f_lineno)
        return trace

    sys.settrace(trace)
    status = pytest.main(["-q", "-p", "no:cacheprovider", "test_solution.py"])
    sys.settrace(None)
    return {"passed": status == 0 and bool(body & ran), "coverage": len(body & ran) / len(body)}


task, function = sys.argv[1:]
print("\nverdict", json.dumps({"code": code, "tests": tests}[task](function)))
