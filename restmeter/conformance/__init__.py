"""The part of conformance that SQL cannot do: reading a specification's promises, and validating.

Whatever is in doubt is left unjudged, since a wrong finding is worse than a missed one.
"""
