"""Finds secrets and personal data in traffic, and replaces them."""
