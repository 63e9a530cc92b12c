import pytest

from memex.search import answer_kinds


@pytest.mark.parametrize(
    ("question", "subject"),
    [
        ("What is a dead-letter queue in SQS?", "queue"),
        ("what's `git bisect` for", "bisect"),
        ("What does --force-with-lease do?", "lease"),
        ("What is the event loop?", "loop"),
        ("What is a quota?", "quota"),
        ("What is the maximum size of a row?", ""),
        ("What is the default port?", ""),
        ("What does the server send first?", ""),
        ("How do I explain a query?", ""),
    ],
)
def test_the_subject_of_a_question_for_a_definition(question, subject):
    assert answer_kinds.subject(question) == subject


@pytest.mark.parametrize(
    ("question", "text", "is_definition"),
    [
        ("What is a queue?", "Queues in SQS are lists.", True),
        ("What is an emphasis?", "The emphasis falls early.", False),
        ("What is AAA?", f"{'A' * 30_000} ", False),
    ],
    ids=["plural", "word that ends in is", "run of one letter"],
)
def test_a_definition_follows_the_whole_word(question, text, is_definition):
    assert bool(answer_kinds.expected(question).search(text)) is is_definition
