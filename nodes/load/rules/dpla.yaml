# What DPLA's ingest refuses a record for. Source: the mappers of dpla/ingestion3.
require: [title, provider, url, rights or rights_text]
forbid:
  url: '^\w+://(?:\d+(?:\.\d+){3}|\[[0-9a-fA-F:]+\])(?:[:/?#]|$)'
  # The address that became `rights` is not repeated here, so this one is a second or an invalid one.
  rights_text: '(?i)^https?://(?:www\.)?(?:creativecommons|rightsstatements)\.org/\S*$'
explain:
  url: DPLA needs the record's page, on a host that has a name.
  rights_text: DPLA takes one valid rights address at most.
