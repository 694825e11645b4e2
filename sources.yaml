# yaml-language-server: $schema=sources.schema.json
# The sources that `make run` harvests. They are examples on disk, so no outside host is contacted.
# Every key is explained in docs/sources.md.

defaults:
  load: [json, mods]
  # contact: metadata@example.org   # tells providers whom to write to

sources:
  manuscripts:
    type: iiif
    path: examples/iiif/collection.json
    transforms: [examples/transforms.py, examples/pictures.py]

  theses:
    type: oai
    path: examples/oai

  news:
    type: rss
    path: examples/rss/news.xml
    transforms: [examples/pictures.py]

  herbarium:
    type: mets
    path: examples/mets
    load: [json, mods, ocfl]

  gazette:
    type: escenic
    path: examples/escenic/export
    exclude_sections: ["*weather*"]
    anchors_feed: examples/escenic/feed.xml

  postcards:
    type: table
    path: examples/table/postcards.csv
    id: Accession no.
    split: "|"
    files: File
    parent: Part of
    load: [json, mods, ocfl]

  catalogue:
    type: marc
    path: examples/marc/catalogue.xml

  maps:
    type: json
    path: examples/json/maps.json
    records: results
    mods: {name: title}

  union-catalogue:
    type: xml
    path: examples/xml/union-catalogue.xml

  # Real providers. Take the # away, or let `haywain add URL --name NAME` write the entry.
  #
  # bodleian-arabic:
  #   type: iiif
  #   url: https://iiif.bodleian.ox.ac.uk/iiif/collection/arabic
  #
  # zenodo-software:
  #   type: oai
  #   url: https://zenodo.org/oai2d
  #   set: software
  #   wait: 2
  #
  # code4lib:
  #   type: rss
  #   url: https://journal.code4lib.org/feed
