"""The coding agents that `lab code` opens. In the image, a sandbox cannot read this folder."""
