"""How an amount is written on a receipt."""


def euros(cents):
    return f"{cents // 100}.{cents % 100:02}"
