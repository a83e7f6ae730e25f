"""The database: its tables, its migrations, and the queries about attempts."""
