"""Measures a Node.js API, through the counters of V8."""
