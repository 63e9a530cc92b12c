"""State that hooks and servers share: the analytics database, marks, logged faults and the running servers."""
