"""Which language a query is in, and the words in it that only make it a question."""

import re
from collections.abc import Sequence

from memex.search.terms import UNSPACED, fold
from memex.search.words import ENGLISH, LETTERS, VIETNAMESE, of_letters, stem
from memex.search.words import FILLER as ENGLISH_FILLER

_FILLER_TEXT = {
    "german": """aber als am an auch auf aus bei beim bin bis da damit dann darf das dass dem den denen der deren des
        dessen die diese diesem diesen dieser dieses durch ein eine einem einen einer eines er es für gab gibt habe
        haben hat hatte hatten ich ihm ihn ihr ihre ihrem ihren ihrer im in ins ist kann können konnte lassen lässt man
        mein meine meinem meinen meiner mich mir mit muss müssen nach ob oder sein seine seinem seinen seiner sich sie
        sind so soll sollte über um und uns viel viele vielen vom von wann war waren warum was welche welchem welchen
        welcher welches wem wen wenn wer werden weshalb wessen wie wieso wieviel wir wird wo wodurch wofür woher wohin
        womit woran worauf woraus worden worin worum wovon wozu wurde wurden zu zum zur""",
    "spanish": """a al como con cuál cuáles cuándo cuánta cuántas cuánto cuántos de debe debo del desde dónde e el ella
        ellos en era eran es esa ese eso esta estaba están estas este estos fue fueron ha había han hago hay la las le
        les lo los me mi mis o para pero podría por puede pueden puedo qué quién quiénes se ser si sido sobre son su sus
        tenía tiene tienen tuvo un una unas unos y yo""",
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
    "turkish": """acaba ben benim bir bu bunu da de hangi hangisi hangisidir için ile ise kaç kaçı kaçıncı kaçtır kadar
        ki kim kimdi kimdir kime kimi kimin kimler mi midir misin miydi miyim mu mudur muyum nasıl ne neden nedir neler
        nelerdi nelerdir nerede nereden nerededir neredeydi neresi neresidir nereye neydi neye neyi neyin neyle niçin
        niye o olan olarak şu vardı vardır ve veya ya""",
    VIETNAMESE: """ai bao bị các cho có của đã đang đâu để đến đó được gì hay hoặc khi không là làm mà một nào này
        nhiêu như những ở sao sẽ tại thế thì tôi trong và vào về với""",
    "russian": """а без бы был была были было быть в во где да для до его ее если есть же за зачем и из или их к как
        какая какие каким какими каких каков какова каково каковы какого какое какой каком какому какую кем когда кого
        ком кому которая которого которое которой которые который которых кто куда ли мне могу могут может можно мой мы
        на надо не нужно о об он она они от откуда по почему при с свои своих свой сколько со такое то у чего чей чем
        чему что чтобы чья эта эти это этот я является являются""",
    "greek": """αν από αυτά αυτή αυτό για γιατί δεν είναι είχαν είχε ένα έναν ένας ενός έχει έχουν η ήταν θα και κατά με
        μια μιας μου μπορεί μπορούν μπορώ να ο οι οποία οποίο οποίος όταν ότι ποια ποιας ποιες ποιο ποιοι ποιον ποιος
        ποιου ποιους ποιων πόσα πόσες πόση πόσο πόσοι πόσους πότε που πρέπει πώς σε στα στη στην στις στο στον στους τα
        τη την της τι τις το τον του τους των ως""",
    "arabic": """إذا إلا إلى أن أو أي أين به بها تم التي الذي الذين ذلك على عن عند عندما في قد كان كانت كل كم كيف لا لم
        لماذا له لها ما ماذا ماهو ماهي متى مع من هذا هذه هل هو هي يتم يمكن يمكنني""",
    "hindi": """अपना अपनी अपने इस उस एक और कब कर करता करती करते करना करने करूँ करें कहाँ का कि किए कितना कितनी कितने किन
        किया किस किसका किसकी किसके किसको किसने किसी किसे की कुछ के कैसे को कौन कौनसा क्या क्यों गई गए गया चाहिए जा जाए
        जाता जाती जाते जो तथा तो था थी थे द्वारा ने पर भी में मैं यह या लिए वह सकता सकती सकते सा सी से ही हुआ हुई हुए हूँ है
        हैं हो होता होती होते""",
}
FILLER = {ENGLISH: ENGLISH_FILLER} | {
    language: frozenset(map(fold, words.split())) for language, words in _FILLER_TEXT.items()
}
_UNMISTAKABLE = {word for language in FILLER.keys() - {ENGLISH} for word in FILLER[language] if len(word) > 4} - {
    "comment"
}
_VIETNAMESE_FILLER = frozenset(_FILLER_TEXT[VIETNAMESE].split())

UNSPACED_FILLER = re.compile(
    fold(
        "为什么|為什麼|什么时候|什么|什麼|多少|哪[个些一里种位年]?|怎[么样]样?|如何|谁|誰|请问|是否|[吗呢]$"
        "|どのように|どうやって|どう[しす][ぁ-ゖ]*|について|でしょうか|(?:でき|し)?ますか|ですか|するには|教えて|ください"
        "|とは|どこ|いつ|なぜ|どの|どんな|どちら|何(?=[ぁ-ゖ])"
        "|อะไร|เมื่อไหร่|เมื่อไร|เมื่อใด|ที่ไหน|อย่างไร|ยังไง|เท่าไหร่|เท่าไร|เท่าใด|ทำไม|ใคร|ใด|กี่|ไหน"
        "|อยู่|หรือไม่|หรือเปล่า|ไหม$|^จะ|ได้|ที่|ของ|คือ|เป็น|และ|เพื่อ(?!น)"
    )
)
JAPANESE_PARTICLES = re.compile("を|(?<![ぁ-ゖ])(?:から|まで|[にでと][はも]|[のはがにでとへも])(?![ぁ-ゖ])")

KOREAN_FILLER = re.compile(
    "(?:무엇|어떻|어디|언제|누구|얼마)\\w*|어떤|어느|무슨|누가|왜|몇|뭐\\w?|수|때|것[은이을]?|및"
    "|(?:하|되|있|없)?(?:나요|습니까|는가|려면|죠)|합니까|됩니까|해야|하는|있는|인가요?|입니까"
)
KOREAN_ENDING = re.compile(
    "(?<=.)(?:들?(?:에서|에게|으로|부터|까지|에|로|와|과)(?:는|의|도)?|들?[은는이가을를의]"
    "|(?:하|되|했|됐|되었|하였)?(?:나요|습니까|는가|려면|면서)|합니까|됩니까|인가요?|입니까|[하되](?:는|기|고|면)|해야|[한할된될])$"
)
"""Particles and verb endings. A word is searched without them."""

PARTICLES = re.compile("[的了是]|^[ぁ-ゖ]+$")
"""A pair of characters with these in it is seldom a word."""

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


def detect(words: Sequence[str]) -> str | None:
    """The language of these words, if their letters or their filler show it."""
    folded = set(map(fold, words))
    votes = {language: float(len(folded & filler)) for language, filler in FILLER.items()}
    for word in {word.lower() for word in words if not word.isascii()}:
        if language := of_letters(word):
            votes[language] = votes.get(language, 0) + 1.1
    # One short word, such as "die" or "do", is not enough to leave English for.
    is_plain = UNSPACED.sub("", "".join(words)).isascii() and folded.isdisjoint(_UNMISTAKABLE)
    best = max(votes, key=lambda language: votes[language] + (is_plain and language == ENGLISH))
    return best if votes[best] else None


def is_latin(language: str) -> bool:
    return language not in LETTERS or language in (VIETNAMESE, "turkish")


def is_question(text: str) -> bool:
    """Whether `text` is a sentence, with filler, and not a few keywords."""
    language = detect(words := re.findall(r"\w+", text)) or ENGLISH
    return bool(re.search("[?？؟]", text)) or any(is_filler(word, language) for word in words)


def is_filler(word: str, language: str) -> bool:
    # In Vietnamese the accents tell của, "of", from cửa, "door".
    if language == VIETNAMESE and not word.isascii():
        return word.lower() in _VIETNAMESE_FILLER
    return fold(word) in FILLER.get(language, ())


def irregular_forms(word: str) -> tuple[str, ...]:
    return _FORMS.get(word) or _FORMS.get(stem(word, ENGLISH), ())
