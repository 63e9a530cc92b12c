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
