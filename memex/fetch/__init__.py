"""Fetching pages from the web.

`one_page.fetch` indexes a page and answers from it, and `crawl.crawl` indexes a manual. Hooks import `failures`,
so this file imports nothing.
"""
