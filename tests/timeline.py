"""Reads the file that AUTOTUNE_TRACE names."""

import json


def spans(path, name):
    """The start and end in µs of each span of that name, in the order in which they ended."""
    events = json.loads(path.read_text().rstrip(",\n") + "]")
    return [(e["ts"], e["ts"] + e["dur"]) for e in events if e["name"] == name]
