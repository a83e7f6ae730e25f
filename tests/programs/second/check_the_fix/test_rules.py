"""The shop's rules as a table, with one subtest for each row."""

import importlib
import sys
import unittest
from decimal import Decimal

sys.path.append("shop")

BANDS = {450: range(2000), 250: range(2000, 5000), 0: range(5000, 20001)}


class Rules(unittest.TestCase):
    def test_every_band(self):
        shipping = importlib.import_module("shipping").shipping
        for price, amounts in BANDS.items():
            with self.subTest(price=price):
                self.assertEqual([n for n in amounts if shipping(n) != price][:3], [])

    def test_every_receipt(self):
        euros = importlib.import_module("receipt").euros
        wrong = [n for n in range(20001) if euros(n) != f"{Decimal(n) / 100:.2f}"]
        self.assertEqual(wrong[:3], [])


if __name__ == "__main__":
    unittest.main()
