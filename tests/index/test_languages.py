import pytest

from memex.search import query
from tests.support.index import hits, put, snippets

FORMS = {
    "de": {
        "Wo wird es gespeichert?": "Wir speichern alles lokal.",
        "Wann ist der Dateiexport?": "Der Export jeder Datei läuft nachts.",
        "Was ist die Verbindungsgrenze?": "Die Grenze für Verbindungen liegt bei zehn.",
        "Wie viele Bücher?": "Ein Buch fehlt.",
        "Was ist mit Muenchen?": "München liegt im Süden.",
        "Wie kann man es ausführen?": "Es wird nachts ausgeführt.",
        "Wer sind die Ärzte?": "Der Arzt kommt.",
    },
    "es": {
        "¿Cuáles son las luces?": "La luz se apaga.",
        "¿En qué año?": "Pasaron muchos años.",
        "¿Quién cierra?": "Hay que cerrar todo.",
        "¿Cómo busco?": "Busque en la lista.",
        "¿Qué canciones?": "Una canción suena.",
        "¿Quién construyó?": "Fue construido ayer.",
        "impresoras": "La impresora falla.",
        "¿Qué países?": "Un país vota.",
        "¿Cuándo se actualiza?": "La actualización tarda.",
    },
    "ru": {
        "Какие окна?": "Окно закрыто.",
        "Где список?": "В списке пусто.",
        "Сколько ошибок?": "Ошибка исправлена.",
        "Какого года?": "В том году шёл снег.",
        "Кто построил?": "Мост построен давно.",
        "Какие ключи?": "Ключ потерян.",
        "Где отец?": "Письмо отца пришло.",
        "Сколько файлов?": "Файлы удалены.",
        "Что с водой?": "Вода холодная.",
        "Сколько сумок?": "Сумка тяжёлая.",
    },
    "el": {
        "Ποια αρχεία;": "Το αρχείο λείπει.",
        "Ποιος έγραψε;": "Θα γράψει αύριο.",
        "Πότε άλλαξε;": "Κάτι αλλάζει.",
        "Ποια πόλη;": "Οι πόλεις μεγαλώνουν.",
        "Ποια ζώα;": "Το ζώο τρέχει.",
        "Ποιο όνομα;": "Τα ονόματα λείπουν.",
        "Πόσοι χρήστες;": "Ο χρήστης φεύγει.",
        "Ποια ώρα;": "Τρεις ώρες πέρασαν.",
    },
    "tr": {
        "Hangi kitap?": "Kitabı okudum.",
        "Hangi renk?": "Rengi mavi.",
        "Dosyalarımı nasıl?": "Dosya silindi.",
        "Ankara'nın nesi?": "Ankara'da kar var.",
        "Yolu nedir?": "Yollar kapalı.",
        "Hangi ağaç?": "Ağacın dalı kırıldı.",
        "Kaç yılında?": "Bir yıl geçti.",
        "Işık nerede?": "IŞIKLAR SÖNDÜ.",
    },
    "ar": {
        "ما الصلاحيات؟": "يعمل بصلاحيات كاملة.",
        "ماذا عن لتوزيعات؟": "التوزيعة جديدة.",
        "أين يسجل؟": "السجل ممتلئ.",
        "ما الملفات؟": "الملف كبير.",
        "من المعلمون؟": "وصل المعلمين.",
        "ما مدرستها؟": "المدرسة قريبة.",
        "ماذا يستخدم؟": "هي تستخدم القلم.",
        "ما السيارة؟": "سيارته حمراء.",
        "ما الكتاب؟": "جاء وكتابه معه.",
        "ما الحزمة؟": "الحزم جاهزة.",
    },
    "hi": {
        "कौन सी वस्तुएँ?": "वस्तु भारी है।",
        "कैसे छापूँ?": "छापना आसान है।",
        "कौन सी नदी?": "नदियों में पानी है।",
        "किस स्तंभ?": "स्तम्भ ऊँचा है।",
        "कौन सी फाइल?": "फ़ाइलों को हटाएँ।",
        "हिंदी क्या है?": "हिन्दी एक भाषा है।",
        "किसने लिखा?": "वह लिखती है।",
        "कौन से घरों?": "घर बड़ा है।",
    },
    "vi": {
        "Cửa ở đâu?": "Cửa đã đóng.",
        "Đầu là gì?": "Đầu tiên hãy đợi.",
        "hoà bình": "Hòa bình trở lại.",
        "mat khau": "Mật khẩu hết hạn.",
        "Chỗ nào?": "Chỗ ngồi trống.",
    },
    "th": {
        "รหัสผ่านคืออะไร": "เปลี่ยนรหัสผ่านทุกเดือน",
        "น้ำอยู่ที่ไหน": "ดื่มน้ำมาก",
        "๒๕๖๖": "ตั้งแต่ 2566",
        "ไฟ": "ปิดไฟด้วย",
    },
    "ja": {
        "サーバーはどこ？": "サーバを止める。",
        "猫はどこですか？": "黒い猫が寝た。",
        "読んだのは？": "本を読みます。",
        "ユーザとは？": "ユーザーを消す。",
        "りんごはどこ？": "りんごを買う。",
        "はさみはどこ？": "はさみを使う。",
    },
    "ko": {
        "창을 어떻게?": "창에 먼지가 있다.",
        "집은 어디인가요?": "집에서 쉰다.",
        "저장하려면?": "자동으로 저장됩니다.",
        "책이 몇?": "책을 읽었다.",
        "비밀번호는 무엇인가요?": "비밀 번호를 바꾼다.",
        "나이는?": "나이가 많다.",
    },
}


@pytest.mark.parametrize("language", FORMS)
def test_a_word_is_found_in_another_form(language):
    for text in FORMS[language].values():
        put(text)
    found = {question: hits(question)[:1] for question in FORMS[language]}
    assert {question: hit.snippet for question, first in found.items() for hit in first} == FORMS[language]
    assert not any(hit.respelt for first in found.values() for hit in first)


@pytest.mark.parametrize(
    ("question", "language"),
    [
        ("When did Erdoğan take office?", "english"),
        ("What does the λ stand for?", "english"),
        ("comment syntax", "english"),
        ("die roll", "english"),
        ("Welcher Speicher?", "german"),
        ("Как запустить docker compose up?", "russian"),
    ],
)
def test_the_language_of_a_question_is_that_of_most_of_its_words(question, language):
    assert (query.parse(question).language or "english") == language


@pytest.mark.parametrize(
    ("question", "left"),
    [
        ("창을 어떻게 닫을 수 있나요?", ["창", "창을", "닫", "닫을"]),
        ("파일의 경로", ["파일", "경", "경로"]),
        ("bin 目录", ["bin", "目录", "目", "录"]),
        ("Cửa của tôi ở đâu?", ["cua", "cua cua"]),
        ("Ankara'nın nüfusu kaçtır?", ["ankara", "nufusu"]),
        ("親の本はどこですか？", ["親", "本"]),
    ],
)
def test_filler_and_particles_are_not_searched_for(question, left):
    assert [term.text for term in query.parse(question).terms] == left


def test_keywords_take_the_language_of_the_text_that_has_them():
    put("Die Drucker sind im Keller, und der Toner ist leer.")
    put(text := "Die Drucker sind im Keller, und sie werden von der Verwaltung zentral eingerichtet.")
    assert snippets("Drucker einrichten")[0] == text
