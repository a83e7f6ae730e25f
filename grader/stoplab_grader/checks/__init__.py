"""What a module's checks are built from: cases, scripts and expectations."""
