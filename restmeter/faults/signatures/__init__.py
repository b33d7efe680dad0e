"""Fault signatures: an id for what a 5XX says, which depends on that exchange alone."""

from restmeter.faults.signatures.rules import NO_RULES, parse_rules, rules_for
from restmeter.faults.signatures.signing import VERSION, FailedCall, Fault, Signer, identify

__all__ = [
    "NO_RULES",
    "VERSION",
    "FailedCall",
    "Fault",
    "Signer",
    "identify",
    "parse_rules",
    "rules_for",
]
