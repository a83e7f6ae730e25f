"""The lab's side of workspaces: starting them, and reaching their files and terminals."""
