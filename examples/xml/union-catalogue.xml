<?xml version="1.0" encoding="UTF-8"?>
<!-- A saved answer to an SRU search. -->
<searchRetrieveResponse xmlns="http://www.loc.gov/zing/srw/">
  <version>1.2</version>
  <numberOfRecords>2</numberOfRecords>
  <records>
    <record>
      <recordData>
        <mods xmlns="http://www.loc.gov/mods/v3">
          <titleInfo><nonSort>A </nonSort><title>history of the ford</title></titleInfo>
          <originInfo><dateIssued>1911</dateIssued></originInfo>
          <recordInfo><recordIdentifier>u1001</recordIdentifier></recordInfo>
        </mods>
      </recordData>
    </record>
    <record>
      <recordData>
        <mods xmlns="http://www.loc.gov/mods/v3">
          <titleInfo><title>Tide tables for the estuary</title></titleInfo>
          <originInfo><dateIssued>1887</dateIssued></originInfo>
          <recordInfo><recordIdentifier>u1002</recordIdentifier></recordInfo>
        </mods>
      </recordData>
    </record>
  </records>
</searchRetrieveResponse>
