"""The words in which dates are written. Patterns are matched against folded text: see `spelling.fold`."""

from haywain.metadata.dates.spelling import fold

# Twelve names for each language, with variants after a slash.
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
leden unor brezen duben kveten cerven cervenec srpen zari rijen listopad prosinec
ianuarii/januarii februarii martii aprilis maii iunii/junii iulii/julii augusti
septembris octobris novembris decembris
січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня
ιανουαριου φεβρουαριου μαρτιου απριλιου μαιου ιουνιου ιουλιου αυγουστου
σεπτεμβριου οκτωβριου νοεμβριου δεκεμβριου
ιανουαριος φεβρουαριος μαρτιος απριλιος μαιος ιουνιος ιουλιος αυγουστος
σεπτεμβριος οκτωβριος νοεμβριος δεκεμβριος
tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesakuuta heinakuuta elokuuta
syyskuuta lokakuuta marraskuuta joulukuuta
كانون_الثاني شباط اذار نيسان ايار حزيران تموز اب ايلول تشرين_الاول تشرين_الثاني كانون_الاول
sijecnja veljace ozujka travnja svibnja lipnja srpnja kolovoza rujna listopada studenoga/studenog prosinca
sijecanj veljaca ozujak travanj svibanj lipanj srpanj kolovoz rujan listopad studeni prosinac
janvaris/janvari februaris marts/marta aprilis/aprili maijs/maija junijs/junija julijs/julija augusts/augusta
septembris/septembri oktobris/oktobri novembris/novembri decembris/decembri
sausio vasario kovo balandzio geguzes birzelio liepos rugpjucio rugsejo spalio lapkricio gruodzio
sausis vasaris kovas balandis geguze birzelis liepa rugpjutis rugsejis spalis lapkritis gruodis
ژانویه فوریه مارس آوریل مه ژوئن ژوئیه اوت سپتامبر اکتبر نوامبر دسامبر
"""
_WEEKDAYS = """
monday tuesday wednesday thursday friday saturday sunday
lundi mardi mercredi jeudi vendredi samedi dimanche
montag dienstag mittwoch donnerstag freitag samstag sonntag
lunes martes miercoles jueves viernes sabado domingo
segunda terca quarta quinta sexta
lunedi martedi mercoledi giovedi venerdi sabato domenica
maandag dinsdag woensdag donderdag vrijdag zaterdag zondag
mandag tirsdag tisdag onsdag torsdag fredag lordag sondag
الاحد الاثنين الثلاثاء الاربعاء الخميس الجمعة السبت
"""
# First to twenty-first.
_ORDINALS = """
first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
fifteenth sixteenth seventeenth eighteenth nineteenth twentieth twenty-first
premier deuxieme troisieme quatrieme cinquieme sixieme septieme huitieme neuvieme dixieme onzieme douzieme
treizieme quatorzieme quinzieme seizieme dix-septieme dix-huitieme dix-neuvieme vingtieme vingt-et-unieme
الاول الثاني الثالث الرابع الخامس السادس السابع الثامن التاسع العاشر الحادي_عشر الثاني_عشر الثالث_عشر
الرابع_عشر الخامس_عشر السادس_عشر السابع_عشر الثامن_عشر التاسع_عشر العشرين الحادي_والعشرين
"""


def _any_of(*patterns: str) -> str:
    return f"(?:{fold('|'.join(patterns))})"


# Qualifiers.
CIRCA = _any_of(
    "circa|circiter|ca|cca|c|approximately|approx|about|around|um|etwa|gegen|vers|environ|env|hacia|aprox",
    r"h(?=\. (?!1[0-3]|14[0-4])\d{4})",  # Spanish hacia, unless it may be Turkish Hicri
    "alrededor de|cerca de|cerca|por volta de|verso(?: il)?|intorno al|omstreeks|rond|omkring|omkr|cirka",
    "kb|körül|asi|oko|apie|ap|umbes",
    "około|ok|kolem|около|ок|περίπου|περ|noin|حوالي|نحو|حدود",
)
PROBABLY = _any_of(
    "probably|prob|possibly|perhaps|wohl|vermutlich|wahrscheinlich|probablement|probablemente|probabilmente",
    "provavelmente|waarschijnlijk|vermoedelijk",
)

# Ranges.
NOT_AFTER = _any_of(
    "not? (?:after|later than)|by|until|non post|nicht nach|bis|spatestens|pas apres|non dopo il",
    "не позднее",
)
BEFORE = _any_of(
    "before|prior to|pre|ante|vor|avant|antes del?|anterior a|prima del|voor|før|fore|innan",
    "przed|pred|prije|pirms|до|terminus ante quem:?|قبل(?: از)?",
)
NOT_BEFORE = _any_of(
    "not? (?:before|earlier than)|since|from|non ante|nicht vor|seit|ab|fruhestens|pas avant|depuis|desde",
    "non prima del|sinds|vanaf|не ранее",
)
AFTER = _any_of(
    "after|post|nach|apres|despues del?|posterior a|depois de|apos|dopo(?: il)?|na",
    "terminus post quem:?|efter|etter|poslije|po|после|بعد(?: از)?",
)
BETWEEN = _any_of("between|zwischen|entre|[tf]ra(?: il)?|tussen|mell[ae]n|mellem|inter|miedzy|mezi|между|بين")
FROM = _any_of("from|von|vom|de|du|del|desde|dal|van|fran|fra|od|с|من|از")
TO = _any_of("to|until|till?|through|bis(?: zum)?|au|a|al|hasta|ate|tot|do|по|الى|تا")
AND = _any_of("and|&|und|et|y|e(?: il)?|en|och|og|i|a|и|و")
OR = _any_of("or|oder|ou|o|u|of|eller|vel|aut|lub|albo|nebo|или|او|يا")
ONWARDS = _any_of("or (?:later|after)|onwards?|oder spater|ou apres|ff|után")
OR_EARLIER = _any_of("or (?:earlier|before)|oder fruher|ou avant|előtt")
PRESENT = _any_of("(?:the )?present|date|ongoing|heute|heden|aujourd'hui")

# Periods.
CENTURY = _any_of(
    "centuries|century|cent|jahrhunderts?|jahrh|jhdts?|jhd|jhs?|siecles?|siglos?|secol[oi]|seculos?|segles?",
    "saeculum|saec|eeuw|arhundrede|arhundre|wieku?|stoleti|stol|szazad|yuzyil|yy|века?|вв|αιώνας?|αι",
    "القرن|قرن|سده|世紀|世纪",
)
NAMED_PERIOD = _any_of("period[eo]?|dynast(?:y|ie)|dinastia|epoch|epoque|epoca")
MILLENNIUM = _any_of("millennium|jahrtausend|jt|millenaire|milenio|millennio")
SHORT_CENTURY = _any_of("c|s|ss|secc?|w|в|sz")  # which also stand for page, section and much else
ORDINAL = _any_of("st|nd|rd|th|ieme|eme|ere|er|re|e|de|ste|o|a|ος|-?[ий]|-?го")
DECADE_BEFORE = _any_of("annees|anos|anni|jaren|decadas? de|decada del|decennie|lata")
DECADE_AFTER = _any_of("年代|'?s|-?er(?: jahren?)?|-?е(?: годы| гг)?|-?(?:erne|arene)")
DECADE_OR_CENTURY_AFTER = _any_of("'?s|-tal(?:et|let)?|-lu(?:ku|vulla)")  # the 1800s
SEASONS = {
    "21": _any_of("spring|printemps|fruhling|fruhjahr|primavera|lente|voorjaar"),
    "22": _any_of("summer|ete|sommer|verano|verao|estate|zomer"),
    "23": _any_of("autumn|fall|automne|herbst|otono|outono|autunno|herfst|najaar"),
    "24": _any_of("winter|hiver|invierno|inverno"),
}
_WHICH = _any_of(
    rf"[1-4](?:{ORDINAL}|\.)?|first|second[aeo]?|third|fourth|last|latter",
    "(?:erste|zweite|dritte|letzte)[sn]?",
    "premiere?|deuxieme|troisieme|derniere?|primer[ao]?|segund[ao]|tercer|ultim[ao]|primeir[ao]|prim[ao]",
    "terzo|eerste|tweede|laatste",
)
_FRACTION = _any_of(
    "half|third|quarter|halfte|h|drittel|viertel|moitie|tiers|quart|mitad|tercio|cuarto|metade|meta|quarto",
    r"helft|kwart|połowa|poł|половина|пол",
)
# A part of a period is given as the whole: less exact, but never wrong.
PART = _any_of(
    "(?:early|mid)[ -](?:to[ -])?(?:mid|late)|christmas|easter|q[1-4]",
    rf"{_WHICH} ?{_FRACTION}\.?|early|mid|middle|late|beginning|end|anfang|mitte|ende|fruhes|spates|debut",
    "milieu|fin|(?:a )?(?:principios|comienzos|mediados|finales|fines)|inicios?|meados|finais|final|inizio",
    "meta|fine|begin|midden|eind|poczatek|koniec|начало|середина|конец|اوائل|اوايل|اواسط|اواخر|منتصف",
    *SEASONS.values(),
)
OF_THE = _any_of("of the|of|des|der|du|del|della|degli|de la|de los|de|dos?|da|van de")
ARTICLE = _any_of("the|les?|el|los|il|gli|den|dem|het")
# Words that may stand between the day, the month and the year.
FILLER = _any_of(ORDINAL, "of|the|day|del|le|den|am|at|um|feira|die|di|mese|mensis|a las|r|г|gada|godine")

# Eras. A space after a full stop is optional.
BEFORE_COMMON_ERA = _any_of(
    r"b\.? ?c(?:\.? ?e)?|v\.? ?chr|v\. ?u\. ?z|av(?:ant|\.)? ?j\.?[- ]?c|a\.? ?(?:de )?c|a\. ?chr(?:\. ?n)?",
    r"f\. ?kr|p\. ?n\. ?e|до н\.? ?э|π\. ?χ|ق\.? ?م|قبل الميلاد",
    r"pr\. ?n\. ?l|pr\. ?kr|kr\. ?e|m\. ?o",
)
COMMON_ERA = _any_of(
    r"a\.? ?d|c\.? ?e|anno domini|n\.? ?chr|apr?(?:es|\.)? ?j\.?[- ]?c|d\. ?(?:de )?c|dc",
    r"e\. ?kr|n\. ?e|н\. ?э",
    r"μ\. ?χ|(?<=\d{4})m|(?<=\d{4} )m|miladi|م|(?:ال)?ميلادي[ةه]?",
)
OTHER_ERA = _any_of(
    r"a\.? ?h|(?<=\d{3})h|(?<=\d{3} )h|[ah]\.? ?[sq]h?(?<!as)|s\.?h|hijri|hijra|hegir[ae]",
    r"hicri|rumi|shamsi|qamari|jalali|(?<=1[34]\d\d )a\.?p|a\.?p(?=\.? 1[34]\d\d)",
    r"(?:vikram )?samvat,?|(?:persian|solar|lunar|islamic|sh?aka|ethiopian|buddhist|hebrew)(?= year)",
    r"ه(?:\.? ?[شق])?|ش|ق|(?:ال)?هجري[ةه]?(?: شمسي| قمري)?|للهجرة|شمسي|قمري|خورشيدي",
)
# Eras of East Asia. Before a comma, one would pass for the place in an imprint.
NAMED_ERA = _any_of("meiji|taisho|showa|heisei|reiwa|minguo|juche|dangi|明治|大正|昭和|平成|令和|民[國国]")
OTHER_MONTH = _any_of(
    "muharram|safar|rabi|jumada|rajab|sha'?ban|ramad[ah]+n|shawwal|dhu|zu al",
    "farvardin|ordibehesht|khordad|mordad|shahrivar|mehr|aban|azar|bahman|esfand",
    "محرم|صفر|ربيع|جمادى|رجب|شعبان|رمضان|شوال|ذ[وي] ال(?:قعدة|حجة)",
    "فروردین|اردیبهشت|خرداد|تیر|مرداد|شهریور|مهر|آبان|آذر|دی|بهمن|اسفند",
)
# The Ottoman Rumi calendar has the months of the Gregorian one, with years up to 1341.
TURKISH_MONTH = _any_of("ocak|subat|mart|nisan|mayıs|haziran|temmuz|agustos|eylul|ekim|kasım|aralık")

# Words around a date.
APPROXIMATE = _any_of("approximate|estimated?|est")
UNCERTAIN = _any_of("uncertain|questionable|probable")
INFERRED = _any_of("inferred|supplied|erschlossen")
THAT_IS = _any_of(
    r"i\. ?e|ie|[ит]\. ?е|that is|sic,? for|sic,? i\. ?e|recte|vielmehr|d\. ?h|d\. ?i|c\.-a-d|es decir|cioe"
)
COPYRIGHT = _any_of(r"©|℗|\(c\)|\(p\)|copyright(?:ed)?|copyr|cop|p(?=\d{4})")
MADE = _any_of(
    "dated?|published|publication|pub|publ|printed|printing|issued|created|creation|made",
    "written|copied|drawn",
    "painted|taken|recorded|produced|completed|composed|photographed|engraved|released|postmarked|posted",
    "erschienen|gedruckt|druck|entstanden|datiert|geschrieben|veroffentlicht|datum|imprimee?|impr|publiee?",
    r"datee?|edite|acheve d'imprimer|depot legal|d\.? ?l|dep\. ?leg(?:al)?|deposito legal|impreso|imp|fecha",
    "publicad[oa]|impresso|stampa|stampat[oa]|pubblicat[oa]|datat[oa]|gedrukt|uitgegeven|gedateerd|tryckt",
    "trykt|impressum|druk|wydano|издано|طبع|چاپ|نشر",
)
YEAR = _any_of(
    "yeare?(?: of our lord)?|jahre?|(?:l')?an(?:nee)?|(?:nell')?anno|ano(?: de)?|jaar|aar",
    "roku|год[ау]?|سنة|عام|سال",
)
YEAR_AFTER = _any_of("r|roku|гг?|год[ау]?")
IN = _any_of("in|on|im|am|en|au|em|nel|w|в|في|در")
UNDATED = _any_of(r"undated|no date|n\. ?d|s\. ?[adf]|o\. ?j|z\. ?j|sans date|sin fecha|ohne jahr")
MOSTLY = _any_of("bulk|predominant(?:ly)?|mostly|surtout")
# A phrase with one of these words holds a number that is no date, or a date that is not the work's.
NOT_OF_THE_WORK = _any_of(
    "mss?|manuscript|cod|codex|add|shelfmark|inv|box|folder|file|item|lot|room|plate|fig|no|nr|num|number",
    "vol|volume|issue|pp?|pages?|ff?|fol|isbn|issn|doi|ref|id|call|signatur|cote|heft|band|seiten?",
    "born|birth|b|died|death|d|fl|flourished|active|lived|reigned|geb|geboren|gest|gestorben|nee?|morte?",
    "nacid[oa]|nacio|muert[oa]|murio|fallecid[oa]|nat[oa]|morto|overleden|родился|умер|توفي|المتوفى|ولد",
    r"acqui\w+|accession\w*|purchased|bought|donated|given|gift|bequeathed|received",
    r"erworben|\w*bound|restored",
    r"digiti\w+|digitali\w+|numeris\w+|scanned|microfilmed|catalogu?ed|accessed|retrieved|embargo\w*",
    "not|never|nicht|pas|non|original|originally|depicts|depicting|set|destroyed|lost|calendar|hijri",
)

# Offsets from UTC: the names in RFC 822, section 5.1, and others that mean one thing only. Its military
# letters were given with the wrong sign, and so say nothing (RFC 5322, section 4.3).
ZONES = {
    name: offset
    for offset, names in {
        "Z": "z ut utc gmt wet",
        "-10:00": "hst",
        "-09:00": "akst",
        "-08:00": "pst akdt",
        "-07:00": "mst pdt",
        "-06:00": "cst mdt",
        "-05:00": "est cdt",
        "-04:00": "edt",
        "-03:00": "brt",
        "+01:00": "cet mez west",
        "+02:00": "cest mesz eet sast",
        "+03:00": "eest msk",
        "+08:00": "hkt sgt awst",
        "+09:00": "jst kst",
        "+09:30": "acst",
        "+10:00": "aest",
        "+10:30": "acdt",
        "+11:00": "aedt",
        "+12:00": "nzst",
        "+13:00": "nzdt",
    }.items()
    for name in names.split()
}


def _month_numbers() -> dict[str, int]:
    """Each name, and each abbreviation of three letters or more, that fits one month only."""
    full: dict[str, set[int]] = {}
    short: dict[str, set[int]] = {}
    for index, names in enumerate(fold(_MONTHS).split()):
        for name in names.split("/"):
            full.setdefault(name, set()).add(index % 12 + 1)
            for length in range(3, len(name)):
                short.setdefault(name[:length], set()).add(index % 12 + 1)
    meanings = short | {"mar": {3}} | full  # which is March everywhere but in Finnish
    return {name: min(numbers) for name, numbers in meanings.items() if len(numbers) == 1}


MONTHS = _month_numbers()
# Short forms that are also words, or short for one. They are months only beside a day.
DOUBTFUL_MONTHS = frozenset(("vel", "tra", "pro", "sub", "med", "lie", "sie", "kol", "stud", "bre"))
NTH = {word.replace("_", " "): index % 21 + 1 for index, word in enumerate(fold(_ORDINALS).split())}
WEEKDAYS = {name[:length] for name in fold(_WEEKDAYS).split() for length in range(2, len(name) + 1)}


def whole(pattern: str) -> str:
    """The pattern as whole words, with the full stop of an abbreviation. Digits may touch it."""
    return rf"(?<![^\W\d])(?:{pattern})(?![^\W\d])\.?"
