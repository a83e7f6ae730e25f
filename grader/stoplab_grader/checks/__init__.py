"""What a module's checks are built from: cases and expectations."""
