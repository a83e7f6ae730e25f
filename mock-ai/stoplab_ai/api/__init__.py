"""OpenAI's two endpoints: which requests each accepts, and how each formats a reply."""
