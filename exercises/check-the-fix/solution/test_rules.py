"""Your own tests. They come from the shop's rules, and not from its code."""

import sys
import unittest

sys.path.append("shop")

from receipt import euros
from shipping import shipping


class RuleTests(unittest.TestCase):
    """Each method whose name starts with test_ is one test."""

    # STEP explain
    def test_9000_is_free(self):
        self.assertEqual(shipping(9000), 0)

    # BEFORE # Step 1: your first test goes here, and the later ones below it.
    # END
    # STEP special
    # STEP range
    def test_every_amount(self):
        for cents in range(2000):
            self.assertEqual(shipping(cents), 450, cents)
        for cents in range(2000, 5000):
            self.assertEqual(shipping(cents), 250, cents)
        for cents in range(5000, 20001):
            self.assertEqual(shipping(cents), 0, cents)

    # BEFORE def test_the_boundaries(self):
    # BEFORE     self.assertEqual(shipping(1999), 450)
    # BEFORE     self.assertEqual(shipping(2000), 250)
    # BEFORE     self.assertEqual(shipping(4999), 250)
    # BEFORE     self.assertEqual(shipping(5000), 0)
    # END
    # END
    # STEP scope
    def test_a_receipt_keeps_its_zeros(self):
        self.assertEqual(euros(1205), "12.05")
        self.assertEqual(euros(1250), "12.50")

    # END


if __name__ == "__main__":
    unittest.main()
