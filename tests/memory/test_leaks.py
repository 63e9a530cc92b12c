"""The deny-list."""

import pytest

from memex.errors import ConfigError
from memex.memory.storage import banks, leaks

WORDS = ["Acme Corp", "Orion", "Ann", "北京银行", "4711"]


@pytest.mark.parametrize(
    "text",
    [
        *("ACME corp", "acme-corp", "acme_corp_db", "myAcmeCorpClient", "db.acmecorp.com", "a.c.m.e\n corp"),
        *("Ácmé Cörp", "Ａｃｍｅ Ｃｏｒｐ", "Ac\u200bme Corp", "Асmе Corp", "acme%20corp", "acme<br>corp"),
        *("orionprod", "ORION2", "Ann's desk", "askAnn", "给北京 银行的", "order 4711."),
    ],
)
def test_a_word_is_found_however_it_is_spelt(text):
    assert len(leaks.denied(text, WORDS)) == 1


@pytest.mark.parametrize("text", ["planning an announcement", "prior ion", "acme of corporate life", "147110"])
def test_a_word_is_not_found_by_chance(text):
    assert leaks.denied(text, WORDS) == []


def test_a_leak_names_the_kind_of_a_secret_and_never_the_secret():
    [leak] = leaks.found_in("ghp_" + "a1B2c3D4e5F6" * 3, [])
    assert leak.is_secret and "a1B2" not in str(leak)


@pytest.mark.parametrize(
    "listed",
    [
        b"deny_words: [No, 'B b']\n",
        b"deny_words:\r\n  - No  # a client\r\n  - B b\r\n",
        "deny_words: No, B b\n".encode("utf-16"),
        b"deny_words: [No]\nkind: general\ndeny_words: [B b]\n",
    ],
)
def test_the_list_joins_the_users_words_and_the_banks(configure, listed):
    configure('[gates]\ndeny_words = ["Mine"]')
    with (bank := banks.general()).locked():
        bank.write("bank.yaml", listed)
    assert leaks.deny_list([bank]) == ("Mine", "No", "B b")


def test_a_list_that_cannot_be_read_is_an_error_and_not_an_empty_list():
    with (bank := banks.general()).locked():
        bank.write("bank.yaml", "deny_words: [open\n")
    with pytest.raises(ConfigError, match="deny_words"):
        leaks.deny_list([bank])
