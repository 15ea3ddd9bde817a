"""Every rule. Those about graph mode stand beside the codemods, which mark what they find."""

from pt2ms.analysis.rules import rules_in
from pt2ms.checks import attributes, cells, leftovers
from pt2ms.transforms.hazards import HAZARDS

RULES = (*rules_in(cells, attributes, leftovers), *HAZARDS)
