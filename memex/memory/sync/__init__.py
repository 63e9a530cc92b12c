"""Keeping a bank in step with a git remote.

git carries the commits, and never checks out or merges what came: a remote is untrusted, and a git
merge can stop half done. memex reads both sides, decides each file, and writes plain files itself.
"""
