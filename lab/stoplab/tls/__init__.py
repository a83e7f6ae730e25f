"""The certificates with which the lab serves HTTPS, and the configuration of Caddy."""
