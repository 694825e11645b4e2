<?xml version="1.0" encoding="UTF-8"?>
<mets:mets xmlns:mets="http://www.loc.gov/METS/" xmlns:xlink="http://www.w3.org/1999/xlink" OBJID="letter-3">
  <mets:dmdSec ID="description">
    <mets:mdWrap MDTYPE="DC">
      <mets:xmlData xmlns:dc="http://purl.org/dc/elements/1.1/">
        <dc:title>Unsigned letter sent with two herbarium sheets</dc:title>
        <dc:date>20 June 1887</dc:date>
        <dc:publisher>Example University Herbarium</dc:publisher>
      </mets:xmlData>
    </mets:mdWrap>
  </mets:dmdSec>
  <mets:fileSec>
    <mets:fileGrp USE="transcription">
      <mets:file ID="PAGE1" MIMETYPE="text/plain" SIZE="85" CHECKSUMTYPE="MD5" CHECKSUM="6324e7923e4fb2367b750dd00f6d3fbe">
        <mets:FLocat LOCTYPE="URL" xlink:href="files/letter-page-1.txt"/>
      </mets:file>
      <mets:file ID="PAGE2" MIMETYPE="text/plain" SIZE="82" CHECKSUMTYPE="MD5" CHECKSUM="091636725ae8b72e1912d93dbf986c7a">
        <mets:FLocat LOCTYPE="URL" xlink:href="files/letter-page-2.txt"/>
      </mets:file>
    </mets:fileGrp>
  </mets:fileSec>
  <mets:structMap TYPE="physical">
    <mets:div DMDID="description">
      <mets:div ORDER="1" LABEL="Page 1"><mets:fptr FILEID="PAGE1"/></mets:div>
      <mets:div ORDER="2" LABEL="Page 2"><mets:fptr FILEID="PAGE2"/></mets:div>
    </mets:div>
  </mets:structMap>
</mets:mets>
