"""A bank's generated routes and hubs, and the audit of its links."""
