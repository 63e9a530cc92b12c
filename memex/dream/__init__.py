"""A dream: tidying a copy of a bank, and landing it as one commit if it is sound.

`commands` dreams and undoes, `answers` lists and settles the open questions, and `promotion` lifts lessons.
"""
