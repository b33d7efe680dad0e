"""Readings of V8's counters add up to what one reading at the end gives."""

import json
import subprocess

import needs
import pytest

from restmeter.proxy_addons.coverage.node.ranges import FunctionCounts

# Prints each reading of `work`, after calls with seeded arguments.
PROGRAM = """
const session = new (require("inspector").Session)();
session.connect();
session.post("Profiler.enable");
session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
const source = `(function work(a, b, c) {
  let sum = a ? (b ? 1 : 2) : c || 3;
  if (a && b) { if (c) return sum; sum++; } else if (c) sum--;
  for (let i = 0; i < a + b; i++) { if (c) continue; if (b) break; sum += i; }
  switch (a + b + c) { case 0: sum++; case 1: sum++; break; default: sum--; }
  try { if (b && !c) throw sum; sum++; } catch { sum = 0; }
  return sum;
})`;
const every = Number(process.argv[1]), all = [];
for (let seed = 1; seed <= 200; seed++) {
  const work = require("vm").runInThisContext(source + "//" + seed, { filename: "case" + seed });
  let state = seed * 7919;
  const bit = () => ((state = (state * 48271) % 2147483647) >> 9) & 1;
  const calls = 2 + (seed % 9), readings = [];
  for (let call = 1; call <= calls; call++) {
    work(bit(), bit(), bit());
    if (call % every && call < calls) continue;
    session.post("Profiler.takePreciseCoverage", (_, { result }) => {
      const { functions } = result.find((script) => script.url === "case" + seed);
      const { ranges } = functions.find((each) => each.functionName === "work");
      readings.push(ranges.map(Object.values));
    });
  }
  all.push(readings);
}
console.log(JSON.stringify(all));
"""


def readings(every):
    return json.loads(subprocess.check_output([needs.program("node"), "-e", PROGRAM, str(every)]))


def count_by_offset(ranges):
    counts = [0] * ranges[0][1]
    for start, end, count in ranges:
        counts[start:end] = [count] * (end - start)
    return counts


@pytest.mark.slow
@pytest.mark.parametrize("every", [1, 3])
def test_the_sum_has_the_counts_and_nearly_always_the_branches_of_a_single_reading(every):
    alike = 0
    for parts, (whole,) in zip(readings(every), readings(1000), strict=True):
        counts = FunctionCounts(PROGRAM.split("`")[1], *whole[0][:2])
        for part in parts:
            counts.add(part)
        assert count_by_offset(counts.ranges()) == count_by_offset(whole)
        alike += [each[::2] for each in counts.ranges()] == [each[::2] for each in whole]
    assert alike >= 190  # of 200
