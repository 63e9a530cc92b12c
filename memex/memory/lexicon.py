"""The English that tells wording from meaning. A word that is not here always counts, in any language."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = _set("a an the our my your its their this that these those")
EMPTY = ARTICLES | _set("""
    is are am was were be been being do does did get gets got getting will shall should must ought would
    we us i me you it they them there here which who what where how so and also too just simply
    please always still currently now presently actually really basically definitely certainly indeed again
    all any each both ever anymore as well
""")
PREPOSITIONS = [
    _set("in on at into onto to inside within"),
    _set("of for 's in on"),
    _set("with via through using on"),
    _set("every on at"),
    _set("by with"),
    _set("to for"),
    _set("from of by"),
]
"""Each group can stand for one another."""
AUXILIARIES = _set("is are was were be been being get gets got")
PARTICIPLE = r"\w+ed|sent|written|held|kept|read|run|built|made|(?:re)?set|chosen|taken|put|bound"
STAYING = _set("live sit reside")
"""The subject of these is kept somewhere, as that of a passive is."""
GOVERNING = _set("to from not before after if when unless until than over then by")
"""Two texts that put different things after one of these say different things."""
POSSESSIVE = _set("by 's of for from")
ORDERED_LIST = r"(?is)\b(?:order|first|priority|sequence|precedence)\b.{0,200}(?:,|\band\b|\bthen\b)"
CHANGE = _set("instead switch move migrate chang change replac replace longer renam rename")

FRAMING = _set("""
    note notes noted noting reminder remind remember remembered recall fyi btw nb ps psa heads up head tip hint
    important importantly fact facts decision decided decide rule convention gotcha caution warning context info
    information learned learnt lesson til today yesterday found find out turns turned confirmed confirm confirming
    verified checked double rechecked observed observation noticed discovered seen known know knowing aware keep bear
    mind worth mentioning mention mentioned remembering repeating repeat repeated restating recap said says say told
    stated discussed agreed per record reference future later next time earlier before previously once more one thing
    quick small friendly short way update clear clarify user team apparently according usual yes yep ok okay
    thanks thank true holds correct right matter of for in on to by at from with about case wonder wondering
    issue observe takeaway
    standup meeting session review understand understood aside general briefly summary forget going forward self
""")
"""A clause made of these alone introduces or closes a note, and is no part of what it says."""
TIMES = _set("previously earlier before later yesterday")
"""Framing in "as discussed earlier", but alone they say when the note holds."""
CONTRASTS = (
    (r"is|are|am", r"was|were", r"(?:will|won't)(?: not)? be", r"(?:should|would)(?: not|n't)? be"),
    (r"has|have", r"had"),
    (r"must(?: not|n't)|never", r"need(?: not|n't)|(?:not|\w+n't) (?:have|need) to"),
    (r"my|our", r"your", r"their"),
)
"""Each of these may be left out, but a text that has one is not the text that has another of its group."""
SETTINGS = _set("default branch format language framework library manager provider engine region mode level name")
"""What has one value at a time."""

PHRASES = (
    (r"\b(?:can[' ]?not|can't)\b", "can not"),
    (r"\bwon't\b", "not"),
    (r"n't\b", " not"),
    (r"\bnot (?:always|all|both)\b", "partly not"),
    (r"\btoo(?= \w)", "overly"),
    (r"'(?:re|ve|ll|m|d)\b", ""),
    (r"\b(it|that|there|here|what|let)'s\b", r"\1"),
    (r"\b(?:instead of|rather than|as opposed to|in place of|no longer|under no circumstances)\b", "not"),
    (r"\b(?:(?:make|be) sure|ensure)(?: to| that)?\b|\b(?:have|has|needs?|ought|remember) to\b", ""),
    (r"\b(?:ha(?:s|ve|d)(?= (?:not |never )?(?:been|\w+ed)\b)|need(?= not\b))", ""),
    (r"^(?:fyi|btw|til|nb|reminder|remember|apparently)\b|\b(?:fyi|btw)\W*$", ""),
    (r"\b(?:at all times|at the moment|at present|these days|right now|from now on|going forward|as usual)\b", ""),
    (r"\b(?:can|could) be found\b|\byou (?:can|will) find\b", "is located"),
    (r"\byou can(?= see\b)", ""),
    (r"\bunder(?= `?[\w.~-]*/)", "in"),
    (r"\b(listen\w* on)(?= \d+\b(?!\.\d))", r"\1 port"),
    (r"^(?:the )?(own|maintain)er of ([^,:]{1,60}?) is ([^,]{1,60}?)[.!]*$", r"\3 \1s \2"),
    (r"^([^,:]{1,60}?)(?:'s)? (own|maintain)er(?::| is) ([^,]{1,60}?)[.!]*$", r"\3 \2s \1"),
    (r"\bfirst,? (?=before\b)", ""),
    (r"\b(?:went with|opted for|settled on|decided on)\b", "chose"),
    (r"\bkick(s?) off\b", r"start\1"),
    (r"\b(?:go(?:es)?|written) to\b", "is sent to"),
    (r"\bwrite(s?)(?=(?: [\w'-]+){1,3} to\b)", r"send\1"),
    (r"\b(?:built|written|implemented) (?:with|in)\b(?= (?-i:[A-Z][a-z+#]))", "written in"),
    (r"\bby hand\b|\bhand-(?=\w)", "manually "),
    (r"\bload(?:s|ed)(?=(?: [\w'-]+){0,3} from\b)", "read"),
    (r"\b(is|are) called\b(?= [^ ]+$)", r"\1 named"),
    (r"\bpull requests?\b", "pr"),
    (r"\b(entry|end)[ -](?=points?\b)|\b(back|front)[ -](?=ends?\b)|\b(file|host|user)[ -](?=names?\b)", r"\1\2\3"),
    (r"\b(health)[ -](?=check)|\b(time)[ -](?=zone)|\b(lock)[ -](?=file)|\b(on)[ -](?=call\b)", r"\1\2\3\4"),
    (r"\bin order to\b", "to"),
    (r"\b(expires?) (?:in|after)\b", r"\1"),
    (r"\b(?:is|are) done (?:with|using|via|through)\b", "uses"),
    (r"(?<=\w)/(second|minute|hour|day)\b(?![/.]\w)", r" every \1"),
    (r"\b(?:prior to|ahead of)\b", "before"),
    (r"\b(?:no more than|up to|a maximum of)\b", "at most"),
    (r"\b(?:no (?:less|fewer) than|a minimum of)\b", "at least"),
    (r"\b(?:once (?:a|an|per|every)|each|per)\b", "every"),
    (r"\bdaily\b", "every day"),
    (r"\b(night|week|month|hour|year)ly\b", r"every \1"),
    (r"\b(?:responsible for|in charge of)\b", "owning"),
    (r"\bbelongs? to\b", "is owned by"),
    (r"\b(?:rel(?:y|ies)|depends?) (?:up)?on\b", "requires"),
    (r"\btimes? out(?: after)?\b", "timeout"),
    (r"\b(?:turn|switch)(?:ed|s)? on\b|\bon(?=[.!]*$)", "enabled"),
    (r"\b(?:turn|switch)(?:ed|s)? off\b|\bdisabl(?:e|ed|es)\b|(?<=is )off\b", "not enabled"),
    (r"\b(?:forbidden|prohibited|disallowed|banned)\b", "not allowed"),
    (r"(?<!is )(?<!are )(?<!be )\bused to\b", "formerly"),
    (r"(?<=\d),(?=\d{3}\b)", ""),
    (r"\s(?:->|→)\s", " to "),
    (r"\s&\s", " and "),
)
NEGATIONS = _set("not no never without avoid avoids nor neither dont")

_SYNONYMS = """
    database db | repository repo | configuration config settings | directory folder dir
    environment env | production prod
    documentation docs doc | application app | maximum max | minimum min | dependency dep | postgres postgresql
    kubernetes k8s | own owner | maintain maintainer | deploy deployment | start begin | finish end
    delete remove removal | allow permit | choose pick chose chosen | check verify | edit modify | limit cap | can may
    write written wrote | build built | rebuild rebuilt | send sent | take taken took | run ran
    keep kept | hold held | make made
    big large | fast quick | manual manually | automatic automatically | about approximately roughly
    approve approval | install installation | require need | have has had
    when whenever if | because since | on upon | second sec secs | minute mins | hour hr hrs | millisecond ms
    see view | show display | send ship | directly straight | past beyond | buy purchase | fix repair
    try attempt | call invoke | generate produce | contact ping | usually normally typically | several multiple
    pr prs | parameter param | argument arg | variable var | library lib | specification spec | message msg
    percent % | megabyte mb | gigabyte gb | kilobyte kb
"""
SYNONYMS = {
    word: words[0] for group in _SYNONYMS.replace("\n", "|").split("|") if (words := group.split()) for word in words
}
UNITS = {"s": "second", "min": "minute", "h": "hour", "d": "day"}
"""Only after a number."""
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {word: str(value) for value, word in enumerate(_NUMBERS.split())}
NUMBERS |= {word: str(10 * value) for value, word in enumerate(_TENS.split(), 2)}
DAYS = _set("monday tuesday wednesday thursday friday saturday sunday")
ALSO_NAMES = _set("will may it us a")

LIGHT_VERBS = [
    _set("use run listen serve expose bind bound reachable available host"),
    _set("store keep retain live locate save sit reside define hold put place go contain host have"),
    _set("set use configure equal pin have"),
    _set("run happen occur schedule execute"),
    _set("use require"),
    _set("use choose decide agree adopt"),
]
"""Verbs that only join a thing to its value. One may be left out, or give way to another of its group."""
LIGHT_NOUNS = _set("file directory command service value module region")
"""Nouns that only say what a name is. One may be left out."""
