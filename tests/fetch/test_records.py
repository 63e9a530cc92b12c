import os

from memex.extract import Page
from memex.fetch import cache, failed_urls


def test_a_failure_is_known_in_any_spelling_until_it_is_old(data):
    failed_urls.note_failure("https://example.com/a/#top")
    assert failed_urls.recently_failed("example.com/a")
    assert not failed_urls.recently_failed("https://example.com/b")
    os.utime(next(data.glob("session/marks/*/*")), (0, 0))
    assert not failed_urls.recently_failed("example.com/a")


def test_failures_can_be_cleared():
    failed_urls.note_failure("https://example.com/")
    failed_urls.clear()
    assert not failed_urls.recently_failed("https://example.com/")


def copy(text="text"):
    return cache.Copy("https://example.com/", Page("title", text), 0.0, {})


def test_clearing_one_project_leaves_another():
    cache.save("one", "key", copy())
    cache.save("two", "key", copy())
    cache.clear("one")
    assert (cache.load("one", "key"), cache.load("two", "key").page.markdown) == (None, "text")
    cache.clear()
    assert cache.load("two", "key") is None


def test_the_oldest_copies_go_first(data):
    cache.save("one", "old", copy())
    os.utime(next((data / cache.FOLDER).glob("*/*")), (0, 0))
    cache.save("one", "new", copy())
    cache.trim(5000)
    assert (cache.load("one", "old"), cache.load("one", "new").page.title) == (None, "title")


def test_a_damaged_copy_is_no_copy(data):
    cache.save("one", "key", copy())
    next((data / cache.FOLDER).glob("*/*")).write_bytes(b"damaged")
    assert cache.load("one", "key") is None
