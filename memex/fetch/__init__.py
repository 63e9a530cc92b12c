"""Fetching pages: HTTP, the cache and crawling."""
