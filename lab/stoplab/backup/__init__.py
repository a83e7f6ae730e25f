"""Makes, keeps and restores backups."""
