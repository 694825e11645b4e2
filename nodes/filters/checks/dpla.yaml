# What DPLA's ingest refuses a record for. Source: the mappers of dpla/ingestion3.
require: [title, provider, url, rights or rights_text]
forbid:
  url: '^\w+://(?:\d+(?:\.\d+){3}|\[[0-9a-fA-F:]+\])(?:[:/?#]|$)'
  # An address at one of these sites that names no licence or statement.
  rights_text: '(?i)^https?://(?:www\.)?(?:creativecommons|rightsstatements)\.org/(?!(?:licenses|publicdomain|vocab|page)/[\w-]+/\d\.\d)\S*$'
at_most_one:
  rights_text: &address '(?i)^https?://(?:www\.)?(?:creativecommons|rightsstatements)\.org/\S*$'
when:
  # The address that became `rights` is not repeated in `rights_text`, so any there is a second one.
  - where: {rights: '*'}
    forbid: {rights_text: *address}
    explain: {rights_text: DPLA takes one valid rights address at most.}
explain:
  url: DPLA needs the record's page, on a host that has a name.
  rights_text: DPLA takes one valid rights address at most.
