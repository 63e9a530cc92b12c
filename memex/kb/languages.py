"""Which language a query is in, the words in it that only make it a question, and its stemmer."""

import re
import threading
from collections.abc import Sequence

import Stemmer

from memex.kb.terms import fold

ENGLISH = "english"

_FILLER_TEXT = {
    ENGLISH: """a about also am an and any are as at be been being but by can could did do does doing for from had has
        have having he her hers him his how i if in into is it its many me might much my of on or our s shall she
        should so some such t than that the their theirs them then there these they this those to us was we were what
        when where which who whom whose why will with would you your""",
    "german": """als am an auf aus bei das dass dem den der des die durch ein eine einem einen einer eines er es für
        gibt haben hat hatte ich im in ist kann man mit nach oder sich sie sind und viel viele vom von wann war waren
        warum was welche welchem welchen welcher welches wem wen wer werden wessen wie wird wo wodurch wofür womit
        worauf wozu wurde wurden zu zum zur""",
    "spanish": """a al como con cuál cuáles cuándo cuánta cuántas cuánto cuántos de del dónde el en era es está fue
        fueron ha hay la las le lo los o para por puede puedo qué quién quiénes se son su sus un una y""",
    "french": """a à au aux avec ce combien comment d dans de des du en est et été il je l la le les ou par peut pour
        pourquoi qu quand que quel quelle quelles quels qui quoi se sont sur un une""",
    "portuguese": """a ao as com como da das de do dos e em foi na no o onde os para por posso quais qual quando
        quantas quantos que quem são se um uma""",
    "italian": """a al che chi come con cosa da dei del della di dove e gli i il in la le nel per perché quale quali
        quando quanti quanto si sono un una""",
    "dutch": """aan de dat die een en het hoe hoeveel ik in is kan met op te van voor waar waarom wanneer wat welk
        welke werd wie wordt zijn""",
    "polish": """co czy dla dlaczego do gdzie i ile jak jaka jaki jakie jest kiedy kto która które który na się w z""",
    "romanian": """a al au când care cât câte câți ce cine cu cum de din era este fost în la lui o pe pentru să se și
        sunt un unde""",
    "turkish": """bir bu da de hangi hangisi hangisidir için ile kaç kaçtır kadar kim kimdi kimdir kime kimin mi mu
        nasıl ne neden nedir neler nelerdir nerede nereden neredeydi nereye neydi neye neyi neyin olarak ve""",
    "vietnamese": """ai bao các cho có của đã đâu để được gì khi là một nào này nhiêu những ở sao trong và vào với""",
    "russian": """был была были было в во где для есть зачем и из к как какая какие каким какими каких каков какова
        каково какого какое какой каком какому какую кем когда кого кому кто куда ли можно на о от по почему с сколько
        у чего чем чему что это является""",
    "greek": """από για γιατί είναι ένα ένας η ήταν και με μια να ο οι ποια ποιες ποιο ποιοι ποιον ποιος ποιου πόσα
        πόσες πόσο πόσοι πόσους πότε που πώς σε στα στη στην στις στο στον τα τη την της τι τις το τον του τους των""",
    "arabic": "إلى أن أي أين التي الذي على عن في كان كانت كم كيف لماذا ما ماذا متى مع من هل هو هي",
    "hindi": """और कब कहाँ का कि कितना कितनी कितने किया किस किसके किसने किसे की के कैसे को कौन क्या क्यों गया था थी थे
        ने पर में लिए सा सी से है हैं""",
}
FILLER = {language: frozenset(fold(word) for word in words.split()) for language, words in _FILLER_TEXT.items()}

# Words that frame a question without being its subject. A small collection makes them look rare.
_LIGHT_TEXT = """according actually after again against all along already always among another anything around based
    because become before besides best between both called come consider considered currently describe described
    done during each either else even ever every exactly example explain feel get give go going good happen happened
    happens help just kind kinds know known let like likely located long look made make mean means mention mentioned
    mentions more most must name named need no not now occur often once one only other out over own part people
    please possible really recently refer referred said same say see since something sometimes soon sort still take
    tell term thing things think through time times too try type types typically under until up use used using
    usually very want way ways well whether while within without"""
LIGHT = frozenset(_LIGHT_TEXT.split())

UNSPACED_FILLER = re.compile(
    fold(
        "为什么|為什麼|什么时候|什么|什麼|多少|哪[个些一里种位年]?|怎[么样]样?|如何|谁|誰|请问|是否|[吗呢]$"
        "|どのように|どうやって|について|ですか|ますか|でしょうか|とは|どこ|いつ|なぜ|どの|どんな"
        "|무엇\\w*|어떻게|어디\\w*|언제\\w*|누구\\w*|어떤"
        "|อะไร|เมื่อไหร่|เมื่อไร|เมื่อใด|ที่ไหน|อย่างไร|เท่าไหร่|เท่าไร|เท่าใด|ทำไม|ใคร|ใด|กี่|ไหน"
    )
)

PARTICLES = re.compile("[的了是]|^[ぁ-ゖ]+$")
"""A pair of characters with these in it is seldom a word."""

_SCRIPTS = {
    "russian": "[а-я]",
    "greek": "[α-ω]",
    "arabic": "[\u0621-\u064a]",
    "hindi": "[\u0900-\u097f]",
    "tamil": "[\u0b80-\u0bff]",
    "armenian": "[\u0561-\u0586]",
    "vietnamese": "[ơưđ\u1ea1-\u1ef9]",
    "turkish": "[ığ]",
}

# Forms that no suffix rule connects.
_IRREGULAR = """become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, child children, choose chose chosen, come came, draw drew drawn, drive drove driven, eat ate eaten,
    fall fell fallen, feel felt, fight fought, find found, fly flew flown, foot feet, forget forgot forgotten,
    freeze froze frozen, get got gotten, give gave given, go went gone, grow grew grown, hear heard, hide hid hidden,
    hold held, index indices, keep kept, know knew known, lead led, leave left, lose lost, make made, man men,
    mean meant, meet met, mouse mice, pay paid, person people, ride rode ridden, rise rose risen, run ran, say said,
    see saw seen, sell sold, send sent, shoot shot, sing sang sung, sleep slept, speak spoke spoken, spend spent,
    stand stood, steal stole stolen, swim swam, take took taken, teach taught, tell told, think thought,
    throw threw thrown, understand understood, wear wore worn, win won, woman women, write wrote written,
    die died death"""
_FORMS = {word: tuple(group.split()) for group in _IRREGULAR.split(",") for word in group.split()}

_stemmers = threading.local()  # a Snowball stemmer may not be shared between threads


def detect(words: Sequence[str]) -> str:
    """The language of a query's words. Without evidence it is English."""
    text = " ".join(words).lower()
    for language, letters in _SCRIPTS.items():
        if not text.isascii() and re.search(letters, text):
            return language
    folded = set(map(fold, words))
    # One shared word, such as "die" or "do", is not enough to leave English for.
    votes = {language: len(folded & filler) for language, filler in FILLER.items()}
    votes[ENGLISH] += text.isascii()
    return max(votes, key=lambda language: votes[language])


def stem(word: str, language: str) -> str:
    """The stem of a word in lower case, or the word itself in a language with no stemmer."""
    known = vars(_stemmers)
    if language not in known:
        known[language] = Stemmer.Stemmer(language) if language in Stemmer.algorithms() else None
    return str(known[language].stemWord(word)) if known[language] else word


def irregular_forms(word: str) -> tuple[str, ...]:
    return _FORMS.get(word) or _FORMS.get(stem(word, ENGLISH), ())
