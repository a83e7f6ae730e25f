"""The routes. Each file is one blueprint, whose audience `stoplab.web.app` sets."""
