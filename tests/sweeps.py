"""Long sweeps run on a fixed sample. FULL_SWEEPS=1 runs them whole."""

import os
from random import Random

FULL = os.environ.get("FULL_SWEEPS") == "1"


def sample(items, count, *kinds):
    """About `count` of the items, in order, and more until each `kind(item)` has turned up."""
    items = list(items)
    if FULL:
        return items
    shuffled = Random(0).sample(range(len(items)), len(items))
    chosen = set(shuffled[:count])
    for kind in kinds:
        missing = {kind(items[at]): at for at in shuffled}
        for at in chosen:
            missing.pop(kind(items[at]), None)
        chosen.update(missing.values())
    return [items[at] for at in sorted(chosen)]
