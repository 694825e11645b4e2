"""What MARC 21's tags and codes mean, for both the record's fields and its MODS.

Source: MARC 21 Bibliographic, and the Library of Congress's MARC to MODS mapping.
"""

NAMES = ("100", "110", "111", "700", "710", "711", "720")
NAME_TYPES = {"00": "personal", "10": "corporate", "11": "conference"}  # by the tag's last two digits

# Titles other than 245, with their type in MODS.
OTHER_TITLES = {
    **dict.fromkeys(("130", "240", "730"), "uniform"),  # 730 is that of a related work
    **dict.fromkeys(("246", "740"), "alternative"),
    **{"210": "abbreviated", "242": "translated"},
}
# The tags whose first or second indicator counts the characters that do not sort.
NON_FILING_FIRST = ("130", "630", "730", "740")
NON_FILING_SECOND = ("222", "240", "242", "243", "245", "440", "830")

# Subject headings, with the element of MODS that holds the main term. Names and titles have their own.
SUBJECT_TERMS = {"648": "temporal", "650": "topic", "651": "geographic", "656": "occupation"}
SUBJECTS = ("600", "610", "611", "630", *SUBJECT_TERMS)
SUBDIVISIONS = {"v": "genre", "x": "topic", "y": "temporal", "z": "geographic"}
THESAURI = {"0": "lcsh", "1": "lcshac", "2": "mesh", "3": "nal", "5": "csh", "6": "rvm"}  # second indicator

# The second indicator of 264: the event, the field for its agent, and the element of MODS for its date.
EVENTS = {
    "0": ("production", "producer", "dateCreated"),
    "1": ("publication", "publisher", "dateIssued"),
    "2": ("distribution", "distributor", "dateOther"),
    "3": ("manufacture", "manufacturer", "dateOther"),
    "4": ("", "publisher", "copyrightDate"),
}

# Types of identifier, by tag or by tag and first indicator. Otherwise $2 gives the type.
IDENTIFIERS = {
    **{"010": "lccn", "015": "", "020": "isbn", "022": "issn", "024": "", "028": "", "035": "local"},
    **{"037": "stock number", "088": "report number"},
    **{"0240": "isrc", "0241": "upc", "0242": "ismn", "0243": "ean", "0244": "sici"},
    **{"0280": "issue number", "0281": "matrix number", "0282": "music plate", "0283": "music publisher"},
    "0284": "videorecording identifier",
}

NOTE_TYPES = {
    "362": "date/sequential designation",
    "502": "thesis",
    "504": "bibliography",
    "508": "creation/production credits",
    "510": "citation/reference",
    "511": "performers",
    "515": "numbering",
    "518": "venue",
    "524": "preferred citation",
    "530": "additional physical form",
    "533": "reproduction",
    "534": "original version",
    "535": "original location",
    "536": "funding",
    "538": "system details",
    "541": "acquisition",
    "545": "biographical/historical",
    "546": "language",
    "561": "ownership",
    "562": "version identification",
    "563": "binding",  # this one is ours: the Library's list has no type for it
    "581": "publications",
    "583": "action",
    "585": "exhibitions",
}

# Linking entries, with their type of related item.
LINKS = {
    **dict.fromkeys(("762", "770", "774"), "constituent"),
    **dict.fromkeys(("765", "767", "775"), "otherVersion"),
    **dict.fromkeys(("772", "773"), "host"),
    **{"760": "series", "776": "otherFormat", "780": "preceding", "785": "succeeding", "786": "original"},
    **dict.fromkeys(("777", "787"), ""),
}
SERIES = ("440", "490", "800", "810", "811", "830")

# Subfields of 041 for the language of only a part. $a and $d give that of the work.
LANGUAGE_PARTS = {
    **{"b": "summary", "e": "libretto", "f": "table of contents", "g": "accompanying material"},
    **{"h": "translation", "j": "subtitle or caption"},
}

# Position 6 of the leader.
RESOURCE_TYPES = {
    **dict.fromkeys("at", "text"),
    **dict.fromkeys("cd", "notated music"),
    **dict.fromkeys("ef", "cartographic"),
    **dict.fromkeys("op", "mixed material"),
    **{"i": "sound recording-nonmusical", "j": "sound recording-musical"},
    **{"k": "still image", "m": "software, multimedia", "r": "three dimensional object"},
}
# The leader's g is anything projected. Position 33 of 008 says what, or else the start of 007.
PROJECTED = {**dict.fromkeys("fst", "still image"), **dict.fromkeys("mv", "moving image")}
PROJECTED_CARRIERS = {"g": "still image", **dict.fromkeys("mv", "moving image")}
MANUSCRIPTS = ("d", "f", "p", "t")
# Position 7 of the leader.
ISSUANCE = {**dict.fromkeys("acdm", "monographic"), "b": "serial", "s": "serial", "i": "integrating resource"}
