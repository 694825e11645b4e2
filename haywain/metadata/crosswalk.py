"""Which field goes to which place in MODS. A field that is not here becomes a labelled note."""

import re
from collections.abc import Mapping

from haywain.errors import Faults, suggest
from haywain.metadata import languages
from haywain.metadata.mods_writer.places import PLACES
from haywain.metadata.roles import ROLES
from haywain.metadata.text import field_name

# A place, and the fields that go there besides the one of its own name. Punctuation, a plural in
# brackets and a prefix such as dc: or prism: make no difference.
CROSSWALK = {
    "title": "label headline titel titre titulo título titolo teitl entry_title",
    "alternative_title": "alternative title.alternative other_title other_titles alternate_title subtitle"
    " title.subtitle title.translated title.other",
    "creator": "creators maker artist/maker creator/contributor urheber",
    "author": "authors byline auteur autor autore verfasser contributor.author",
    "contributor": "contributors",
    "scribe": "copyist",
    "thesis_advisor": "advisor contributor.advisor",
    "genre": "type type_of_item document_type object_type type/technique resource_type resourcetype",
    "place_of_origin": "place place_of_publication place_of_creation origin erscheinungsort placeterm"
    " publisher.place",
    "publisher": "verlag éditeur editore",
    "date_issued": "issued published pubdate publication_date publish_date publicationyear"
    " date_of_issue date_of_issued first_published cover_date erscheinungsjahr",
    "date_created": "created creation_date date_of_origin date_original date_statement dating"
    " entstehungsjahr",
    "date_captured": "date_digitized digitization_date",
    "date_modified": "modified updated last_modified date.updated",
    "date_valid": "valid",
    "copyright_date": "date_copyrighted date.copyright",
    "date_available": "available",
    "date": "dates nav_date year datum fecha date_accepted date_submitted",
    "language": "languages lang text_language sprache langue idioma lingua",
    "format": "form mimetype original_format",
    "material": "materials medium format.medium",
    "extent": "format.extent dimensions physical_description number_of_pages duration umfang",
    "abstract": "description description_top summary description.abstract lead leadtext caption beschreibung"
    " media_description itunes_summary",
    "table_of_contents": "contents description.tableofcontents",
    "audience": "target_audience education_level",
    "citation": "bibliographic_citation identifier.citation",
    "note": "notes bemerkung",
    "subject": "subjects topic category categories keyword keywords tag tags sujet schlagwort 650a",
    "subject_name": "people sitter",
    "geographic": "coverage spatial coverage.spatial",
    "coordinates": "georss_point",
    "temporal": "coverage.temporal period time_period",
    "classification": "ddc lcc dewey_decimal_code subject.ddc subject.lcc subject.udc subject.classification",
    "journal": "publication_name journal_title title.journal relation.journal",
    "issn": "eissn identifier.issn identifier.eissn",
    "collection": "collection_name is_part_of part_of relation.ispartof",
    "feed": "feed_title",
    "series": "relation.ispartofseries",
    "other_version": "has_version is_version_of replaces is_replaced_by",
    "other_format": "has_format is_format_of",
    "referenced_by": "is_referenced_by",
    "relation": "related related_url see_also requires is_required_by",
    "identifier": "id guid identifiers other_identifier object_number accession_number"
    " ark urn oclc oclc_num oclc_number",
    "doi": "identifier.doi digital_object_identifier",
    "isbn": "identifier.isbn",
    "repository": "provider holding_institution institution held_by physical_location physical_repository"
    " data_provider",
    "shelfmark": "shelfmarks call_number shelf_locator signatur cote",
    "url": "link uri homepage permalink item_url persistent_url is_shown_at"
    " catalog_url record_url handle_url landing_page",
    "thumbnail": "thumbnail_url itunes_image",
    "manifest": "iiif_manifest manifest_url",
    "file": "rendering enclosure media_content is_shown_by has_view",
    "rights": "license licence copyright attribution required_statement rights_statement rights_holder"
    " terms_of_use usage_terms access_condition lizenz",
    "access_rights": "rights.access_rights access access_level access_status access_note access_right"
    " access_type access_statement access_policy access_control access_terms",
    "volume": "volume_number",
    "issue": "number issue_number",
    "first_page": "starting_page",
    "last_page": "ending_page",
    "record_changed": "datestamp",
    "record_set": "set_spec",
}

# Islandora's usual fields, as the columns of a Workbench sheet name them after `field_`.
_ISLANDORA = {
    "title": "full_title",
    "alternative_title": "alt_title alternative_title",
    "genre": "genre resource_type",
    "place_of_origin": "place_published",
    "publisher": "publisher",
    "date_issued": "edtf_date_issued",
    "date_created": "edtf_date_created",
    "date": "edtf_date",
    **{"date_captured": "date_captured", "date_modified": "date_modified", "date_valid": "date_valid"},
    "copyright_date": "copyright_date",
    **{"edition": "edition", "frequency": "frequency", "language": "language", "extent": "extent"},
    "format": "physical_form",
    "abstract": "abstract description description_long",
    "table_of_contents": "table_of_contents",
    "subject": "subject subject_general",
    "subject_name": "subjects_name",
    "geographic": "geographic_subject",
    "temporal": "temporal_subject",
    "coordinates": "coordinates",
    "classification": "classification dewey_classification lcc_classification",
    "identifier": "identifier local_identifier oclc_number pid",
    **{"isbn": "isbn", "rights": "rights"},
}

# A qualifier may change the meaning, as in creator.orcid. These, and the name of a language, do not.
_SAME_MEANING = {
    "subject": "lcsh mesh fast aat tgm gnd rameau agrovoc jel cnpq keyword keywords topic other",
    "identifier": "uri url urn handle hdl ark purl pmid arxiv oclc local govdoc sici ismn other",
    "language": "iso iso639-2 iso639-3 rfc3066 rfc4646 rfc5646",
    "genre": "dcmi dcmitype coar driver genre other",
    "format": "mimetype imt",
    "rights": "uri url license licence holder copyright statement",
    "date": "gregorian ce ad",
    **dict.fromkeys(("relation", "source"), "uri url"),
    **dict.fromkeys(("creator", "contributor"), "personal corporate other"),
}
# The places that a qualifier may name, as in contributor.editor and relation.haspart.
_NARROWER = {
    **dict.fromkeys(("creator", "contributor"), tuple(term.replace(" ", "_") for term in ROLES)),
    "relation": ("has_part", "other_version", "other_format", "references", "referenced_by", "relation"),
}

# The title of an attachment is not the item's, so media:title keeps its prefix.
_PREFIX = r"^(?:dc|dcterms|prism|media(?!.content|.title|.license)|itunes|atom)[:_.]"
_IGNORED = re.compile(rf"{_PREFIX}|\((?:e?[sn]|x)\)|[\W_]")
_QUALIFIED = re.compile(rf"(?:{_PREFIX})?([^.(]+)[.(]([^.()]+)\)?").fullmatch
_PLACE_OF = {
    _IGNORED.sub("", name): place for place in PLACES for name in (place, *CROSSWALK.get(place, "").split())
}
_PLACE_OF |= {
    _IGNORED.sub("", f"field_{name}"): place for place, names in _ISLANDORA.items() for name in names.split()
}
_TAGGED = re.compile(r"(.+)@([\w-]+)").fullmatch


def split_language(field: str) -> tuple[str, str]:
    tagged = _TAGGED(field)
    return (tagged[1], tagged[2]) if tagged else (field, "")


def override_for(field: str, overrides: Mapping[str, str]) -> str | None:
    """What a source's own crosswalk says of this field, with or without its language tag."""
    if not overrides:
        return None
    chosen = {field_name(key): value for key, value in overrides.items()}
    return chosen.get(field) or chosen.get(split_language(field)[0])


def place_of(field: str, overrides: Mapping[str, str]) -> str | None:
    name = field_name(override_for(field, overrides) or split_language(field)[0])
    if (place := _known(name)) or not (parts := _QUALIFIED(name)) or not (base := _known(parts[1])):
        return place
    if (narrower := _known(parts[2])) in _NARROWER.get(base, ()):
        return narrower
    is_language = len(parts[2]) > 3 and languages.is_name(parts[2]) and "date" not in base  # or a calendar
    return base if is_language or parts[2] in (*_SAME_MEANING.get(base, "").split(), "english") else None


def check_crosswalk(crosswalk: Mapping[str, str]) -> None:
    Faults(
        f"{field}: '{place}' is not a place in MODS. {suggest(place, PLACES)}"
        for field, place in crosswalk.items()
        if not _known(field_name(place))
    ).raise_any()


def _known(name: str) -> str | None:
    return _PLACE_OF.get(_IGNORED.sub("", name))
