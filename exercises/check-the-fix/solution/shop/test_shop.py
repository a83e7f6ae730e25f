"""The tests that came with the shop."""

import unittest

from shipping import shipping


class ShopTests(unittest.TestCase):
    def test_a_small_order_pays(self):
        self.assertEqual(shipping(1000), 450)

    def test_a_large_order_is_free(self):
        self.assertEqual(shipping(5000), 0)


if __name__ == "__main__":
    unittest.main()
