"""What graph mode refuses or computes differently. `check` reports these; `convert` mends or marks them."""

from pt2ms.analysis.rules import rules_in
from pt2ms.transforms.hazards import flow, loops, state, syntax, values, writes

HAZARDS = rules_in(loops, syntax, flow, state, writes, values)
