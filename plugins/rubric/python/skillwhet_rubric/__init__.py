"""Named so that no module beside a rubric.py is hidden by it."""

import sys

# These ask the C library for local time, and WASI's knows only UTC. Their twins in Python, which
# take their place, ask the module `time`.
sys.modules.update(dict.fromkeys(["_datetime", "_zoneinfo"]))  # type: ignore[arg-type]
