<?xml version="1.0" encoding="UTF-8"?>
<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">
  <responseDate>2024-04-02T08:00:01Z</responseDate>
  <request verb="ListRecords" metadataPrefix="oai_dc" set="theses">https://repository.example.org/oai</request>
  <ListRecords>
    <record>
      <header>
        <identifier>oai:repository.example.org:101</identifier>
        <datestamp>2024-03-01T09:00:00Z</datestamp>
        <setSpec>theses</setSpec>
      </header>
      <metadata>
        <oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/" xmlns:dc="http://purl.org/dc/elements/1.1/">
          <dc:title>Recherches sur les substances radioactives</dc:title>
          <dc:creator>Curie, Marie</dc:creator>
          <dc:subject>Radioactivity</dc:subject>
          <dc:subject>Radium</dc:subject>
          <dc:description>Scanned from the printed thesis.</dc:description>
          <dc:date>1903</dc:date>
          <dc:type>Thesis</dc:type>
          <dc:identifier>https://repository.example.org/items/101</dc:identifier>
          <dc:language>fre</dc:language>
          <dc:rights>Public domain</dc:rights>
        </oai_dc:dc>
      </metadata>
    </record>
    <record>
      <header>
        <identifier>oai:repository.example.org:102</identifier>
        <datestamp>2024-03-02T09:00:00Z</datestamp>
        <setSpec>theses</setSpec>
      </header>
      <metadata>
        <oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/" xmlns:dc="http://purl.org/dc/elements/1.1/">
          <dc:title>Zur Theorie der partiellen Differentialgleichungen</dc:title>
          <dc:creator>Kovalevskaya, Sofya</dc:creator>
          <dc:subject>Differential equations</dc:subject>
          <dc:description>Scanned from an offprint.</dc:description>
          <dc:date>1874</dc:date>
          <dc:type>Thesis</dc:type>
          <dc:identifier>https://repository.example.org/items/102</dc:identifier>
          <dc:language>ger</dc:language>
          <dc:rights>Public domain</dc:rights>
        </oai_dc:dc>
      </metadata>
    </record>
    <record>
      <header>
        <identifier>oai:repository.example.org:103</identifier>
        <datestamp>2024-03-03T09:00:00Z</datestamp>
        <setSpec>theses</setSpec>
      </header>
      <metadata>
        <oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/" xmlns:dc="http://purl.org/dc/elements/1.1/">
          <dc:title>Théorie de la spéculation</dc:title>
          <dc:creator>Bachelier, Louis</dc:creator>
          <dc:subject>Probability</dc:subject>
          <dc:subject>Stocks &amp; bonds</dc:subject>
          <dc:description>Prices on the Paris exchange as a random process.</dc:description>
          <dc:date>29 March 1900</dc:date>
          <dc:type>Thesis</dc:type>
          <dc:identifier>https://repository.example.org/items/103</dc:identifier>
          <dc:language>fre</dc:language>
          <dc:rights>Public domain</dc:rights>
        </oai_dc:dc>
      </metadata>
    </record>
    <resumptionToken completeListSize="5" cursor="0">page-2</resumptionToken>
  </ListRecords>
</OAI-PMH>
