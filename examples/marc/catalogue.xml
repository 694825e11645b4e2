<?xml version="1.0" encoding="UTF-8"?>
<collection xmlns="http://www.loc.gov/MARC21/slim">
  <record>
    <leader>00000nam a2200000 i 4500</leader>
    <controlfield tag="001">b1001</controlfield>
    <controlfield tag="008">850101s1911    enk                 eng d</controlfield>
    <datafield tag="100" ind1="1" ind2=" "><subfield code="a">Wheeler, Ada.</subfield></datafield>
    <datafield tag="245" ind1="1" ind2="4"><subfield code="a">The water mills of the valley :</subfield><subfield code="b">a survey.</subfield></datafield>
    <datafield tag="650" ind1=" " ind2="0"><subfield code="a">Water mills</subfield><subfield code="z">England.</subfield></datafield>
  </record>
  <record>
    <leader>00000nem a2200000 i 4500</leader>
    <controlfield tag="001">b1002</controlfield>
    <controlfield tag="008">850101s1872    enk                 eng d</controlfield>
    <datafield tag="245" ind1="0" ind2="0"><subfield code="a">Plan of the fords and weirs.</subfield></datafield>
    <datafield tag="856" ind1="4" ind2="0"><subfield code="u">https://example.org/maps/b1002</subfield></datafield>
  </record>
</collection>
