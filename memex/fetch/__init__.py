"""Fetching pages from the web.

`one_page.fetch` indexes a page and answers from it, and `many_pages.crawl` indexes a manual. Hooks import
`failed_urls`, so this file imports nothing.
"""
