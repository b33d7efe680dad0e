"""Measures a JVM, through JaCoCo."""
