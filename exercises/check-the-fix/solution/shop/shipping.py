"""What the shop charges for shipping. Every amount is in cents."""

STANDARD = 450
REDUCED = 250


def shipping(cents):
    # STEP fix
    if cents >= 5000:
        return 0
    if cents >= 2000:
        return REDUCED
    # BEFORE if cents >= 2000:
    # BEFORE     return REDUCED
    # BEFORE if cents >= 5000:
    # BEFORE     return 0
    # END
    return STANDARD
