"""A context engine: it keeps whole conversations, and decides what of them each model call sees.

It knows no host. Hooks import `journal`, so this module imports nothing.
"""
