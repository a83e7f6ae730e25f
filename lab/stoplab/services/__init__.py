"""Each file here puts one service together from its parts."""
