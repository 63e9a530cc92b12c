"""Recording a conversation, and recapping it after a compaction."""
