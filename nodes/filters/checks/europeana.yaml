# What the Europeana Data Model's schema and Schematron rules ask of a record.
require: [title or descriptions, types, provider, url, rights]
allow:
  types: [Text, Image, StillImage, MovingImage, Sound]
match:
  rights: '^http://(?:creativecommons\.org/|rightsstatements\.org/vocab/(?:InC|InC-EDU|InC-OW-EU|NoC-NC|NoC-OKLR|CNE)/)'
when:
  - where: {types: Text}
    require: [languages]
    explain: {languages: Europeana needs the language of a text.}
explain:
  types: Europeana takes texts, images, sound and video.
  rights: >-
    Europeana takes a Creative Commons licence, CC0, the Public Domain Mark, or one of InC, InC-EDU, InC-OW-EU,
    NoC-NC, NoC-OKLR and CNE.
