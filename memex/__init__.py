"""A local context router and sandboxed executor for AI coding agents."""

# Every hook imports this module first, so it imports nothing.
__version__ = "0.1.0"
__all__ = ["__version__"]
