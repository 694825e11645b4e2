"""The words in which dates are written: a language to a line, in lower case and without accents."""

import unicodedata

_MONTHS = """
january february march april may june july august september october november december
janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre
januar/janner februar/feber marz/maerz/mrz april mai juni juli august september oktober november dezember
enero febrero marzo abril mayo junio julio agosto septiembre/setiembre octubre noviembre diciembre
janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro
gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre
gener febrer marc abril maig juny juliol agost setembre octubre novembre desembre
januari februari maart/mrt april mei juni juli augustus september oktober november december
januari februari marts april maj juni juli augusti september oktober november desember
ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie decembrie
januar februar marcius aprilis majus junius julius augusztus szeptember oktober november december
stycznia lutego marca kwietnia maja czerwca lipca sierpnia wrzesnia pazdziernika listopada grudnia
styczen luty marzec kwiecien maj czerwiec lipiec sierpien wrzesien pazdziernik listopad grudzien
ledna unora brezna dubna kvetna cervna cervence srpna zari rijna listopadu prosince
января февраля марта апреля мая июня июля августа сентября октября ноября декабря
январь февраль март апрель маи июнь июль август сентябрь октябрь ноябрь декабрь
ocak subat mart nisan mayıs haziran temmuz agustos eylul ekim kasım aralık
ionawr chwefror mawrth ebrill mai mehefin gorffennaf awst medi hydref tachwedd rhagfyr
يناير فبراير مارس ابريل مايو يونيو يوليو اغسطس سبتمبر اكتوبر نوفمبر ديسمبر
"""
_WEEKDAYS = """
monday tuesday wednesday thursday friday saturday sunday
lundi mardi mercredi jeudi vendredi samedi dimanche
montag dienstag mittwoch donnerstag freitag samstag sonntag
lunes martes miercoles jueves viernes sabado domingo
segunda terca quarta quinta sexta
lunedi martedi mercoledi giovedi venerdi sabato domenica
maandag dinsdag woensdag donderdag vrijdag zaterdag zondag
"""
_ORDINALS = """
first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
fifteenth sixteenth seventeenth eighteenth nineteenth twentieth
"""

CIRCA = "circa|ca|c|approximately|approx|about|around|um|vers|env|hacia|cerca de|verso|omstreeks|ok"
BEFORE = "not after|before|by|until|ante|vor|bis|avant|antes de|prima del|voor"
AFTER = "not before|after|since|post|nach|seit|apres|despues de|dopo il|na"
FROM = "between|from|zwischen|von|entre|tra il|tussen"
TO = "to|until|through|bis|au|a|al|tot"
AND = "and|und|et|y|e|e il|en"
CENTURY = "centuries|century|cent|c|jahrhundert|jhdt|jhd|jh|siecles?|siglos?|secol[oi]|seculos?|sec|s|eeuw"
ORDINAL = "st|nd|rd|th|eme|er|e|de|ste|o"
# A part of a period is given as the whole: less exact, but never wrong.
PART = (
    "early|mid|middle|late|(?:first|second|third|last|1st|2nd) (?:half|quarter)|beginning|end"
    "|anfang|mitte|ende|debut|milieu|fin|spring|summer|autumn|fall|winter"
)
FILLER = {*ORDINAL.split("|"), "of", "the", "del", "d", "le", "den", "am", "at", "um", "feira", "r", "г"}
COMMON_ERA = r"a\.? ?d|c\.? ?e|n\. ?chr|م"
BEFORE_COMMON_ERA = r"b\.? ?c(?:\.? ?e)?|v\. ?chr|av\. ?j\.?-?c"
OTHER_ERA = r"a\.? ?h|h|hijri|hijra|hegira|s\.?h|ه\u0640?|ش"

# Hours from UTC, for the names in RFC 822 and others that mean one thing only.
ZONES = {
    **dict.fromkeys(("z", "ut", "utc", "gmt"), 0),
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
    **{"cet": 1, "cest": 2, "mez": 1, "mesz": 2, "eet": 2, "eest": 3, "jst": 9, "aest": 10, "aedt": 11},
}


def fold(text: str) -> str:
    """Lower case, without accents, and with the digits of any script as 0 to 9."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.lower())
    return "".join(
        str(unicodedata.decimal(c, c)) for c in letters if unicodedata.category(c) not in ("Mn", "Cf")
    )


def _month_numbers() -> dict[str, int]:
    """Each name, and each abbreviation of three letters or more that fits one month only."""
    meanings: dict[str, set[int]] = {}
    for language in _MONTHS.strip().splitlines():
        for number, names in enumerate(language.split(), 1):
            for name in names.split("/"):
                for length in range(3, len(name) + 1):
                    meanings.setdefault(name[:length], set()).add(number)
    return {name: min(numbers) for name, numbers in meanings.items() if len(numbers) == 1}


MONTHS = _month_numbers()
NTH = {word: f"{number}th" for number, word in enumerate(_ORDINALS.split(), 1)}
WEEKDAYS = {name[:length] for name in _WEEKDAYS.split() for length in range(2, len(name) + 1)}
