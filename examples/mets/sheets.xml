<?xml version="1.0" encoding="UTF-8"?>
<batch version="2">
  <batchDescription><literal>Two herbarium sheets</literal></batchDescription>
  <ingestControl command="A" type="normal"/>
  <mets:mets xmlns:mets="http://www.loc.gov/METS/" xmlns:xlink="http://www.w3.org/1999/xlink" OBJID="sheet-17">
    <mets:dmdSec ID="description">
      <mets:mdWrap MDTYPE="MODS">
        <mets:xmlData>
          <mods xmlns="http://www.loc.gov/mods/v3">
            <titleInfo><title>Hart's-tongue fern</title></titleInfo>
            <typeOfResource>still image</typeOfResource>
            <originInfo><dateCreated encoding="w3cdtf">1887-06-12</dateCreated></originInfo>
            <subject><topic>Asplenium scolopendrium</topic></subject>
            <location><physicalLocation>Example University Herbarium</physicalLocation></location>
          </mods>
        </mets:xmlData>
      </mets:mdWrap>
    </mets:dmdSec>
    <mets:fileSec>
      <mets:fileGrp USE="master">
        <mets:file ID="SHEET" MIMETYPE="image/svg+xml" SIZE="2705" CHECKSUMTYPE="MD5" CHECKSUM="e911ac877ea757f0e4d92152129a0e10">
          <mets:FLocat LOCTYPE="URL" xlink:href="file:sheet-17.svg"/>
        </mets:file>
        <mets:file ID="LABEL" MIMETYPE="text/plain" SIZE="71" CHECKSUMTYPE="MD5" CHECKSUM="19d53d2af791b9b60fa9ccdaa61e10c4">
          <mets:FLocat LOCTYPE="URL" xlink:href="file:sheet-17-label.txt"/>
        </mets:file>
      </mets:fileGrp>
    </mets:fileSec>
    <mets:structMap>
      <mets:div DMDID="description" LABEL="Sheet 17"><mets:fptr FILEID="SHEET"/><mets:fptr FILEID="LABEL"/></mets:div>
    </mets:structMap>
  </mets:mets>
  <mets:mets xmlns:mets="http://www.loc.gov/METS/" xmlns:xlink="http://www.w3.org/1999/xlink" OBJID="sheet-18">
    <mets:dmdSec ID="description">
      <mets:mdWrap MDTYPE="MODS">
        <mets:xmlData>
          <mods xmlns="http://www.loc.gov/mods/v3">
            <titleInfo><title>Greater plantain</title></titleInfo>
            <typeOfResource>still image</typeOfResource>
            <originInfo><dateCreated encoding="w3cdtf">1887-06-14</dateCreated></originInfo>
            <subject><topic>Plantago major</topic></subject>
            <location><physicalLocation>Example University Herbarium</physicalLocation></location>
          </mods>
        </mets:xmlData>
      </mets:mdWrap>
    </mets:dmdSec>
    <mets:fileSec>
      <mets:fileGrp USE="master">
        <mets:file ID="SHEET" MIMETYPE="image/svg+xml" SIZE="3933" CHECKSUMTYPE="MD5" CHECKSUM="e8d8103347be025794fb3edf39d6e0ca">
          <mets:FLocat LOCTYPE="URL" xlink:href="file:sheet-18.svg"/>
        </mets:file>
      </mets:fileGrp>
    </mets:fileSec>
    <mets:structMap>
      <mets:div DMDID="description" LABEL="Sheet 18"><mets:fptr FILEID="SHEET"/></mets:div>
    </mets:structMap>
  </mets:mets>
</batch>
