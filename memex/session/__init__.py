"""What happened in conversations: savings, one-time marks, and which servers are running."""
