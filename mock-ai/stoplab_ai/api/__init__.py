"""OpenAI's two endpoints: what each accepts, and how each spells a reply."""
