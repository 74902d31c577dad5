"""How many made-up CSV files in each encoding are read in their own letters: `python -m benchmarks.text_encodings`.

The files have the shapes that exports have. Most are nearly all numbers, which gives a detector little to go on.
Exits with 1 if a Unicode or a Western file is misread.
"""

import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gmulab.data.text import CODE_PAGES, detect_encoding


class Language(NamedTuple):
    code_page: str
    header: str
    towns: str
    labels: str
    remark: str


LANGUAGES = [
    Language("cp1252", "âge ville qualité", "Orléans Besançon Nîmes Paris", "élevé faible", "a été livré très tôt"),
    Language("cp1252", "Größe Stadt Güte", "Köln München Gießen Bonn", "schön mäßig", "für später geändert"),
    Language("cp1252", "año ciudad categoría", "Málaga León Logroño Vigo", "sí no", "llegó mañana según él"),
    Language("cp1252", "preço cidade situação", "Belém Goiânia Maceió Évora", "não sim", "a informação já está lá"),
    Language("cp1252", "età città qualità", "Forlì Cantù Cefalù Roma", "sì no", "è già più caro però"),
    Language("cp1252", "ålder ort kön", "Malmö Umeå Gävle Lund", "hög låg", "köpte två för något år sedan"),
    Language("cp1252", "højde by køn", "Århus Køge Næstved Tromsø", "høj dårlig", "købt på nettet før påske"),
    Language(
        "cp1252", "ikä kaupunki määrä", "Jyväskylä Hämeenlinna Oulu Närpiö", "kyllä ei", "hyvä että päätös tehtiin"
    ),
    Language(
        "cp1252", "hæð bær gæði", "Reykjavík Ísafjörður Þórshöfn Húsavík", "góður slæmur", "það kom á réttum tíma"
    ),
    Language(
        "cp1250", "wartość miasto jakość", "Łódź Kraków Gdańsk Wrocław", "zły średni", "zamówił więcej niż zwykle"
    ),
    Language("cp1250", "věk město třída", "Plzeň Třebíč Děčín Brno", "špatný dobrý", "zboží přišlo včas"),
    Language("cp1250", "életkor város minőség", "Győr Pécs Gödöllő Eger", "jó gyenge", "időben megérkezett az áru"),
    Language(
        "cp1254", "yaş şehir sınıf", "İstanbul Muğla Eskişehir Ağrı", "başarılı başarısız", "ürün zamanında ulaştı"
    ),
    Language(
        "cp1257", "amžius miestas klasė", "Šiauliai Klaipėda Panevėžys Kaunas", "gerą blogą", "prekė atėjo vėliau"
    ),
    Language("cp1257", "svars pilsēta vērtība", "Rīga Liepāja Jūrmala Cēsis", "jā nē", "pasūtījums atnāca laikā"),
    Language("cp1258", "giá nơi nhóm", "Huê Vinh Đông Sơn", "có không", "hàng đang lên xe hôm qua"),
    Language("cp1251", "возраст город класс", "Москва Казань Омск Пермь", "да нет", "заказ пришёл вовремя"),
    Language("cp1251", "вік місто якість", "Київ Львів Одеса Харків", "так ні", "замовлення прийшло вчасно"),
    Language("cp1253", "ηλικία πόλη κατηγορία", "Αθήνα Πάτρα Λάρισα Βόλος", "ναι όχι", "η παραγγελία ήρθε νωρίς"),
    Language("cp1255", "גיל עיר סוג", "חיפה אילת נתניה ירושלים", "כן לא", "ההזמנה הגיעה בזמן"),
    Language("cp1256", "العمر المدينة الفئة", "القاهرة دبي عمان الرياض", "نعم لا", "وصل الطلب في الموعد"),
    Language("cp874", "อายุ เมือง ประเภท", "กรุงเทพ เชียงใหม่ ภูเก็ต ขอนแก่น", "ใช่ ไม่ใช่", "สินค้ามาถึงตรงเวลา"),
    Language("cp932", "年齢 都市 区分", "東京 大阪 札幌 さいたま", "はい いいえ", "注文は時間どおりに届きました"),
    Language("cp936", "年龄 城市 类别", "北京 上海 广州 成都", "合格 不合格", "订单已经按时送到"),
    Language("cp949", "나이 도시 등급", "서울 부산 대구 인천", "예 아니오", "주문이 제때 도착했습니다"),
    Language("cp950", "年齡 城市 類別", "臺北 高雄 臺中 新竹", "合格 不合格", "訂單已經準時送到"),
]
# Western files in which the only special characters are signs.
SIGNS = [
    "£{}.25",
    "{} €",
    "€{}",
    "¥{}",
    "{}¢",
    "{} °C",
    "{}°",
    "{} µg",
    "{} m²",
    "{}½",
    "±{}",
    "1\xa0{}00",
    "{}‰",
    "§{}",
]
SIGNS += ["{}–99", "“{}”", "it’s {}", "{}…", "{} × 2", "Brand® {}"]
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
ROWS = (40, 2000)
CHOICES = {
    "ours": CODE_PAGES,
    "+ Latin": [*CODE_PAGES, "cp1250", "cp1257", "cp1258"],
    "+ Cyrillic": [*CODE_PAGES, "cp1251"],
    "+ other alphabets": [*CODE_PAGES, "cp1253", "cp1255", "cp1256", "cp874"],
    "+ East Asian": [*CODE_PAGES, "cp932", "gb18030", "cp949", "cp950"],
}


def _csv(rows: int, header: list[str], towns: list[str], labels: list[str]) -> str:
    rng = np.random.default_rng(0)
    columns = [rng.normal(50, 20, rows).round(2), rng.choice(towns, rows), rng.choice(labels, rows)]
    return pd.DataFrame(dict(zip(header, columns, strict=True))).to_csv(sep=";", index=False, lineterminator="\r\n")


def files_in(language: Language) -> Iterator[str]:
    """The language is everywhere, in one place only, in sentences, or only in the last row."""
    header, towns, labels = (words.split() for words in language[1:4])
    plain_header, plain_towns, plain_labels = ["x", "town", "y"], ["north", "south"], ["a", "b"]
    for rows in ROWS:
        yield _csv(rows, header, towns, labels)
        yield _csv(rows, header, plain_towns, plain_labels)
        yield _csv(rows, plain_header, towns, plain_labels)
        yield _csv(rows, plain_header, plain_towns, labels)
        yield _csv(rows, plain_header, towns, labels)
        yield _csv(rows, header, [f"{town} {language.remark}" for town in towns], labels)
    yield _csv(30_000, plain_header, plain_towns, plain_labels) + f"1.5;{towns[0]};a\r\n"


def files_of_signs() -> Iterator[str]:
    for sign in SIGNS:
        for rows in ROWS:
            yield _csv(rows, ["x", "price", "y"], [sign.format(number) for number in range(23)], ["a", "b"])
        yield _csv(40, ["x", f"price {sign.format(1)}", "y"], ["1", "2"], ["a", "b"])


def files_of_few_words(count: int = 1500) -> Iterator[str]:
    """Western files with one to six accented words, and sometimes a sign."""
    western = " ".join(" ".join(language[1:]) for language in LANGUAGES if language.code_page == "cp1252")
    words = [word for word in western.split() if not word.isascii()]
    rng = np.random.default_rng(0)
    for _ in range(count):
        labels = ["other", *rng.choice(words, rng.choice([1, 1, 2, 3, 6]))]
        sign = rng.choice(SIGNS) if rng.random() < 0.4 else "{}"
        yield _csv(rng.choice([12, 60, 300]), ["x", "price", "y"], [sign.format(n) for n in range(99)], labels)


def corpus() -> Iterator[tuple[str, str, bytes]]:
    """Each file's kind, its text and its bytes."""
    for text in files_of_signs():
        yield "cp1252, signs only", text, text.encode("cp1252")
        yield "utf-8", text, text.encode()
    for text in files_of_few_words():
        yield "cp1252, few words", text, text.encode("cp1252")
    for language in LANGUAGES:
        for text in files_in(language):
            for encoding in (language.code_page, *UNICODE):
                yield encoding, text, text.encode(encoding)


def outcome(text: str, content: bytes, code_pages: Sequence[str]) -> str:
    encoding = detect_encoding(content, code_pages)
    if encoding is None:
        return "refused"
    return "right" if content.decode(encoding, "replace") == text else "misread"


def main() -> int:
    outcomes = [
        {"kind": kind, "offered": name, "outcome": outcome(text, content, code_pages)}
        for kind, text, content in corpus()
        for name, code_pages in CHOICES.items()
    ]
    counts = pd.DataFrame(outcomes).value_counts().unstack(["offered", "outcome"], fill_value=0)
    right = counts.xs("right", axis=1, level="outcome")[list(CHOICES)]
    right.insert(0, "files", counts["ours"].sum(axis=1))
    right["refused by ours"] = counts["ours"].get("refused", 0)
    print("Files that are read rightly, by the code pages that chardet is offered:", right.to_string(), sep="\n")
    promised = right[right.index.str.match("utf|cp1252")]
    return int((promised["ours"] < promised["files"]).any())


if __name__ == "__main__":
    sys.exit(main())
