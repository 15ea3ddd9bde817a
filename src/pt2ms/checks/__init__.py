"""`pt2ms check`: finds what MindSpore would refuse or compute differently, without running anything."""

from pt2ms.analysis.rules import Rule
from pt2ms.checks.catalogue import RULES
from pt2ms.checks.run import CheckResult, Problem, check_paths, check_source

__all__ = ["RULES", "CheckResult", "Problem", "Rule", "check_paths", "check_source"]
