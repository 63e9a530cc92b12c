"""A dream: tidying a copy of a bank, and landing it as one commit if it is sound."""
