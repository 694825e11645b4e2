<?xml version="1.0" encoding="UTF-8"?>
<escenic xmlns="http://xmlns.escenic.com/2009/import" version="2.0">
  <content source="gazette" sourceid="2001" type="picture" state="published" publishdate="2014-05-11 18:00:00.0">
    <section-ref unique-name="pictures" home-section="true"/>
    <field name="title">The mill race</field>
    <field name="binary" title="mill-race.png">images/mill-race.png</field>
  </content>
  <content source="gazette" sourceid="2002" type="picture" state="published" publishdate="2014-05-11 18:00:00.0">
    <section-ref unique-name="pictures" home-section="true"/>
    <field name="title">The ford</field>
    <field name="binary" title="ford.png">images/ford.png</field>
  </content>
  <content source="gazette" sourceid="2003" type="picture" state="published" publishdate="2014-05-11 18:00:00.0">
    <section-ref unique-name="pictures" home-section="true"/>
    <field name="title">The lock keeper's cottage</field>
    <field name="binary" title="cottage.png">images/cottage.png</field>
  </content>
</escenic>
