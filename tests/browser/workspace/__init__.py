"""A package, so that its tests share one lab, which is removed when they end."""
