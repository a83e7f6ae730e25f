"""The proofs that a module is sound. `lab verify` and the tests run the same ones."""
