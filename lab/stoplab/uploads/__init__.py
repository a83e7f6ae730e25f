"""Modules that instructors upload: their zips, verification, approval and serving."""
