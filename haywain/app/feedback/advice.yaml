# What a provider is told. The messages in the ledger are for the operator, and can name paths and config, so the
# page takes its words from here. Each entry is a heading, and what the provider can do.

keys:  # of the common record
  title: [title, "Give each record a short title. Where the item has none, supply one that describes it."]
  creators: [creator, "Name who made the item, with one person or organisation in each field."]
  publishers: [publisher, "Name the publisher in a field of its own."]
  descriptions: [description, "Add a sentence or two that say what the item is."]
  subjects: [subject, "Add subject terms, one in each field, preferably from a published vocabulary."]
  places: [place, "Name the places that the item is about, one in each field."]
  date: [date, "Give the date of the original, year first, as 1884, 1884-05-17 or 1880/1889."]
  languages: [language, "Give each language as an ISO 639 code, such as eng or fr."]
  types: [type, "Give a term from the DCMI Type Vocabulary, such as Text, StillImage or Sound."]
  rights: [standard rights statement, "Give the address of one statement from rightsstatements.org or creativecommons.org, in a field of its own."]
  rights_text: [rights note, "Say in words who holds the rights, and give no more than one standard rights address."]
  identifiers: [standard identifier, "Give the item's DOI, handle, ARK, ISBN or ISSN in full."]
  url: [link to the item, "Give the lasting, public address of the item's page on your site."]
  thumbnail: [thumbnail, "Give the direct address of a small image of the item."]
  manifest: [IIIF manifest, "Give the address of the item's IIIF manifest."]

links:  # by result
  gone: [that no longer exist, "Put the present address in the record, or redirect the old one. If the item has been withdrawn, delete its record."]
  not_an_image: [that are not images, "These addresses give something else, usually an error or login page. Give the address of the image file itself."]
  invalid: [that are not web addresses, "Give each address in full, starting with https://."]
  could_not_ask: [that we could not check, "Your server did not answer, or turned us away, so these may well work. Try a few, and check that robots may fetch them."]
  not_followed: [that we could not follow, "Check that these open from outside your network, have a valid certificate, and do not redirect in a circle."]

repairs:  # by words in the note of the repair
  as Windows-1252: [Text in the wrong encoding, "We read it as Windows-1252, which may have garbled some letters. Convert the text to UTF-8."]
  character that XML forbids: [Control characters, "They usually come with text that is pasted from a PDF. Remove them, since most harvesters reject the whole page."]
  character that JSON forbids: [Control characters, "Escape or remove them, since most software rejects the whole document."]
  bare &: [An unescaped ampersand, "Have your export write & as &amp;, since most harvesters reject the whole page."]
  bare <: [An unescaped less-than sign, "Have your export write < as &lt;, since most harvesters reject the whole page."]
  HTML entity: [HTML entities in XML, "XML does not know entities such as &eacute;. Write the character itself."]
  XML declaration: [An XML declaration inside a record, "Have your export leave out the <?xml …?> line when it embeds a record."]
  namespace prefix: [An undeclared namespace prefix, "Declare each prefix that a record uses, with an xmlns attribute."]
  has no path or URL: [A file without a location, "We left the file out. Give it a path or an address."]
  source and sourceid: [No lasting identifier, "Give each item a source and a sourceid."]

failures:  # by reason. Any other reason may be the operator's own doing, and is left out
  NO_METADATA: [Records without metadata, "Your server lists these records, but sends them empty. Restore their metadata, or mark them as deleted."]
  FETCH_FAILED: [Records that we could not fetch, "They are listed, but our requests for them failed. Check that each one opens."]
  NOT_FOUND: [Records that are listed but not found, "Restore them, or take them out of the list."]
  UNREADABLE: [Records that are not well-formed, "Check them with a validator for their format, and export them again."]
  DUPLICATE_ID: [Different records with one identifier, "Give each record an identifier of its own, and keep it unchanged."]
  MISSING_FILE: [Records whose files are missing, "Send the files that these records name."]
  EMPTY_FILE: [Records with an empty file, "Send their files again."]
  BAD_SIZE: [Records with a file of the wrong size, "A file does not have the size that its record states. Send it again, or correct the record."]
  BAD_CHECKSUM: [Records with a damaged file, "A file does not have the checksum that its record states. Send it again, or correct the record."]
  BAD_BAG: [Incomplete or damaged bags, "Validate each bag, and send it again."]
