"""Makes a suite of tests from recorded traffic and a specification."""
