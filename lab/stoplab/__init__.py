"""The lab: the `lab` command, the web app, people, attempts and workspaces."""
