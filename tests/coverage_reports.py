"""Writes one small program's coverage in each format."""

# Each line of shop/Cart with its number of branches. `add` starts at line 1 and `pay` at line 7.
CART = {1: 0, 2: 2, 3: 0, 7: 0, 8: 0}
METHODS = {"add": 1, "pay": 7}


def _counter(kind, covered, total):
    return f'<counter type="{kind}" missed="{total - covered}" covered="{covered}"/>'


def jacoco(covered, session=1000):
    """`covered` maps each covered line to how many of its branches are."""
    methods = "".join(
        f'<method name="{name}" desc="()V" line="{line}">'
        f"{_counter('METHOD', int(line in covered), 1)}</method>"
        for name, line in METHODS.items()
    )
    lines = "".join(
        f'<line nr="{line}" mi="1" ci="{int(line in covered)}" '
        f'mb="{branches - covered.get(line, 0)}" cb="{covered.get(line, 0)}"/>'
        for line, branches in CART.items()
    )
    counters = (
        _counter("BRANCH", sum(covered.values()), 2)
        + _counter("LINE", len(covered), 5)
        + _counter("METHOD", sum(line in covered for line in METHODS.values()), 2)
    )
    return (
        '<?xml version="1.0" encoding="UTF-8" standalone="yes"?><report name="Shop">'
        f'<sessioninfo id="vm" start="{session}" dump="{session + len(covered)}"/>'
        f'<package name="shop"><class name="shop/Cart" sourcefilename="Cart.java">{methods}</class>'
        f'<sourcefile name="Cart.java">{lines}</sourcefile>{counters}</package>{counters}</report>'
    )


def cobertura(covered):
    def line(number):
        branches = f'condition-coverage="0% ({covered.get(number, 0)}/2)"' if CART[number] else ""
        return f'<line number="{number}" hits="{2**40 * (number in covered)}" {branches}/>'

    methods = "".join(
        f'<method name="{name}" signature="()V"><lines>{line(start)}</lines></method>'
        for name, start in METHODS.items()
    )
    return (
        '<?xml version="1.0" ?><coverage version="1"><packages><package name="shop"><classes>'
        f'<class name="shop.Cart" filename="shop/Cart.java"><methods>{methods}</methods><lines>'
        f'{"".join(map(line, CART))}<line number="1" hits="0"/></lines></class></classes>'
        "</package></packages></coverage>"
    )


def lcov(covered):
    rows = ["TN:", "SF:shop/Cart.java"]
    for name, line in METHODS.items():
        rows += [f"FN:{line},{name}", f"FNDA:{int(line in covered)},{name}"]
    rows += [f"DA:{line},{2**40 * (line in covered)}" for line in CART]
    rows += [f"BRDA:2,0,{n},{1 if n < covered.get(2, 0) else '-'}" for n in (0, 1)]
    return "\n".join([*rows, "DA:1,0", "end_of_record", ""])


WRITERS = {"xml": jacoco, "cobertura.xml": cobertura, "lcov": lcov}
