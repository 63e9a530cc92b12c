"""Secrets: finding and masking them in text, and knowing the files that exist to hold them."""

from memex.text.secrets.files import is_secret_file
from memex.text.secrets.masking import find, mask, mask_command

__all__ = ["find", "is_secret_file", "mask", "mask_command"]
