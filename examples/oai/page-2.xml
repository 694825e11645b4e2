<?xml version="1.0" encoding="UTF-8"?>
<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">
  <responseDate>2024-04-02T08:00:02Z</responseDate>
  <request verb="ListRecords" resumptionToken="page-2">https://repository.example.org/oai</request>
  <ListRecords>
    <record>
      <header>
        <identifier>oai:repository.example.org:104</identifier>
        <datestamp>2024-03-04T09:00:00Z</datestamp>
        <setSpec>theses</setSpec>
      </header>
      <metadata>
        <oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/" xmlns:dc="http://purl.org/dc/elements/1.1/">
          <dc:title>Intégrale, longueur, aire</dc:title>
          <dc:creator>Lebesgue, Henri</dc:creator>
          <dc:subject>Integrals</dc:subject>
          <dc:subject>Measure theory</dc:subject>
          <dc:description>With a bookplate of the Example University.</dc:description>
          <dc:date>1902</dc:date>
          <dc:type>Thesis</dc:type>
          <dc:identifier>https://repository.example.org/items/104</dc:identifier>
          <dc:language>fre</dc:language>
          <dc:rights>Public domain</dc:rights>
        </oai_dc:dc>
      </metadata>
    </record>
    <record>
      <header>
        <identifier>oai:repository.example.org:105</identifier>
        <datestamp>2024-03-05T09:00:00Z</datestamp>
        <setSpec>theses</setSpec>
      </header>
      <metadata>
        <oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/" xmlns:dc="http://purl.org/dc/elements/1.1/">
          <dc:title>Über die Bildung des Formensystems der ternären biquadratischen Form</dc:title>
          <dc:creator>Noether, Emmy</dc:creator>
          <dc:subject>Invariants</dc:subject>
          <dc:description>Includes the tables of forms.</dc:description>
          <dc:date>[1908]</dc:date>
          <dc:type>Thesis</dc:type>
          <dc:identifier>https://repository.example.org/items/105</dc:identifier>
          <dc:language>ger</dc:language>
          <dc:rights>Public domain</dc:rights>
        </oai_dc:dc>
      </metadata>
    </record>
    <resumptionToken completeListSize="5" cursor="3"/>
  </ListRecords>
</OAI-PMH>
