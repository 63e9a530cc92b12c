"""When a last message counts as giving up."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memex.gates.giving_up import claim_in

GIVES_UP = """\
Blocked.
BLOCKED: the deploy key is missing.
**Status:** blocked
Blocked on credentials for staging.
I'm blocked on the database password.
I’m still stuck, sorry.
This task is blocked until someone grants access.
This is blocked by a missing token.
Unknown.
The root cause is unknown.
The staging port is unknown to me.
It is unknown which region they use.
I don't know which port staging uses.
I looked at the config. I can't proceed without the API key.
I was unable to determine the owner of this service.
Cannot continue without the schema.
Unfortunately, I do not have enough information to answer.
I'm not sure where the deploy script lives.
I couldn't find any documentation on the retry policy.
That's unknown; nothing in the repo says."""
DOES_NOT = """\
Done. All tests pass.
Requests from other origins are now blocked.
The main thread was blocked by the lock, which I removed.
I fixed the "I don't know" reply in the bot.
The parser now rejects unknown flags.
It prints `Blocked: no key` and exits.
Unknown fields are ignored.
If the user is unknown, the server returns 404.
The server returns 404 when the user is unknown.
You are unblocked.
Blocked: none
- Unknown: 3
> I am blocked
Let me know if I can't continue with that approach.
I changed the type from any to unknown.
I couldn't find any other callers, so I removed it."""


@pytest.mark.parametrize("message", GIVES_UP.splitlines())
def test_it_gives_up(message):
    assert claim_in(f"Here is where things stand.\n\n{message}")


@pytest.mark.parametrize("message", [*DOES_NOT.splitlines(), "```\nBlocked.\n```"])
def test_it_only_uses_the_words(message):
    assert not claim_in(message)


@given(st.text())
def test_a_plain_claim_is_found_before_any_text(text):
    assert claim_in(f"I am blocked.\n{text}") == "i am blocked"
