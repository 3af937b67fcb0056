"""The disguise that writes loops and comprehensions in another form."""

import ast
import re

from benchmarks.copy_trees import CHANGES_STATE, SIMPLE, Copy, evaluated, hoist, nodes, variables


def unrolled(copy: Copy, statement: ast.stmt) -> list[ast.stmt]:
    """A statement, after a loop that stands for its first comprehension."""
    parts = [each for each in evaluated(statement) if isinstance(each, ast.ListComp | ast.DictComp)]
    parts += [
        each
        for each in evaluated(statement)
        if isinstance(each, ast.Call)
        and getattr(each.func, "id", "") == "sum"
        and [type(argument) for argument in each.args] == [ast.GeneratorExp]
    ]
    if not parts or CHANGES_STATE.search(ast.unparse(statement)):
        return [statement]
    part, name = parts[0], copy.fresh()
    source = part.args[0] if isinstance(part, ast.Call) else part
    # A loop's variables outlive it, so they need names of their own.
    bound = set().union(*(variables(each.target) for each in source.generators))
    new = {each: copy.fresh() for each in sorted(bound)}
    outside = nodes(source.generators[0].iter, ast.Name)
    for node in nodes(source, ast.Name):
        if node not in outside:
            node.id = new.get(node.id, node.id)
    if isinstance(part, ast.DictComp):
        start, step = "{}", f"{name}[{ast.unparse(part.key)}] = {ast.unparse(part.value)}"
    elif isinstance(part, ast.ListComp):
        start, step = "[]", f"{name}.append({ast.unparse(part.elt)})"
    else:
        start, step = "0", f"{name} += {ast.unparse(source.elt)}"
    lines = []
    for each in source.generators:
        lines.append(f"for {ast.unparse(each.target)} in {ast.unparse(each.iter)}:")
        lines += [f"if {ast.unparse(test)}:" for test in each.ifs]
    loop = "\n".join(" " * depth + line for depth, line in enumerate([*lines, step]))
    hoist(part, name)
    return [*ast.parse(f"{name} = {start}\n{loop}").body, statement]


def other_loop(copy: Copy, function: ast.FunctionDef, loop: ast.For | ast.While) -> list[ast.stmt]:
    """The same loop as a while, by index, or with a break."""
    after = ""
    if isinstance(loop, ast.While):
        head = f"while True:\n if not ({ast.unparse(loop.test)}): break"
    else:
        target, over, index = ast.unparse(loop.target), ast.unparse(loop.iter), copy.fresh()
        continues = nodes(loop, ast.Continue)
        is_range = isinstance(loop.iter, ast.Call) and ast.unparse(loop.iter.func) == "range"
        bounds = [ast.unparse(each) for each in loop.iter.args] if is_range else []
        bounds = ["0", *bounds] if len(bounds) == 1 else bounds
        if bounds and bounds[2:] in ([], ["-1"]) and not continues:
            sign, test = "->" if bounds[2:] else "+<"
            uses = [each for each in nodes(function, ast.Name) if each.id == target]
            stores = sum(isinstance(each.ctx, ast.Store) for each in uses)
            alone = stores == 1 and set(uses) <= set(nodes(loop, ast.Name))
            index, first = (target, "") if alone else (index, f"{target} = {index}")
            head = f"{index} = {bounds[0]}\nwhile {index} {test} {bounds[1]}:\n {first or 'pass'}"
            after = f"{index} {sign}= 1"
        elif re.search(r"\b(count|cycle|repeat)\(", over):
            return [loop]
        else:
            items = copy.fresh()
            head = f"{items} = list({over})\n"
            if continues or copy.rng.random() < 0.5:
                head += f"for {index} in range(len({items})):"
            else:
                head += f"{index} = 0\nwhile {index} < len({items}):"
                after = f"{index} += 1"
            head += f"\n {target} = {items}[{index}]"
    new = ast.parse(head).body
    opening = [each for each in new[-1].body if not isinstance(each, ast.Pass)]
    new[-1].body = [*opening, *loop.body, *ast.parse(after).body]
    new[-1].orelse = loop.orelse
    return new


def rewrite_loops(copy: Copy) -> None:
    """Write most loops in another form, and most comprehensions as loops."""
    for function, block in reversed(list(copy.blocks())):
        rewritten = []
        for statement in block:
            if copy.rng.random() < 0.2:
                rewritten.append(statement)
            elif isinstance(statement, ast.For | ast.While):
                rewritten += other_loop(copy, function, statement)
            else:
                simple = isinstance(statement, SIMPLE)
                rewritten += unrolled(copy, statement) if simple else [statement]
        block[:] = rewritten
