"""Makes the ids and the descriptions of faults fit to store."""

import hashlib
import json


def digest(*parts: str) -> str:
    """The id of a signature or a cause."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


def storable(text: str) -> str:
    """The text as valid Unicode. JSON may hold half a surrogate pair, and a log any byte."""
    return text.encode(errors="replace").decode()
