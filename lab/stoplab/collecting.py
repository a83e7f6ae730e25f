"""How often Python looks for garbage."""

import gc


def collect_less_often() -> None:
    """Left as it is, it walks all of a large gradebook again and again while that is made."""
    gc.freeze()
    gc.set_threshold(50_000)
