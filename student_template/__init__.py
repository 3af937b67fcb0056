"""The skeleton that students fill in."""
