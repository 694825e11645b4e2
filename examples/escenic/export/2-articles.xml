<?xml version="1.0" encoding="UTF-8"?>
<escenic xmlns="http://xmlns.escenic.com/2009/import" version="2.0">
  <!-- Sound, and needs a picture from a later file. -->
  <content source="gazette" sourceid="1001" type="news" state="published" publishdate="2014-05-12 08:30:00.0">
    <section-ref unique-name="town" home-section="true"/>
    <author username="newsdesk" first-name="Example" last-name="Newsdesk"/>
    <field name="title">Mill race flows again after forty years</field>
    <field name="leadtext">Volunteers have cleared the last sluice.</field>
    <field name="body"><p>The wheel turned at <em>noon</em> on Saturday.</p><p>The mill opens to visitors in June.</p></field>
    <field name="keywords"><value>mills</value><value>volunteers</value></field>
    <field name="location"><field name="place">Lower Lock</field><field name="grid">TM 077 332</field></field>
    <relation type="teaserPicture" source="gazette" sourceid="2001">
      <field name="caption">The race on Saturday morning</field>
    </relation>
  </content>
  <!-- Two links came out as copies of the picture. The feed has them. -->
  <content source="gazette" sourceid="1002" type="news" state="published" publishdate="2014-05-13 10:05:41.22">
    <section-ref unique-name="town" home-section="true"/>
    <creator username="newsdesk" first-name="Example" last-name="Newsdesk"/>
    <field name="title">Ford closes for the hay harvest</field>
    <field name="body"><p><relation source="gazette" sourceid="2002"/>Carts have right of way, says <relation source="gazette" sourceid="2002"/>. Drivers should follow <relation source="gazette" sourceid="2002"/>.</p></field>
    <relation type="stories" source="gazette" sourceid="1001"/>
  </content>
  <!-- One link is lost, and the feed has two to choose from. -->
  <content source="gazette" sourceid="1003" type="news" state="published" publishdate="2014-05-13 16:20:00.0">
    <section-ref unique-name="town" home-section="true"/>
    <field name="title">Towpath vote is put off</field>
    <field name="body"><p><relation source="gazette" sourceid="2001"/>See <relation source="gazette" sourceid="2001"/>.</p></field>
  </content>
  <!-- Its picture is cut off, and the next story needs this one. -->
  <content source="gazette" sourceid="1004" type="news" state="published" publishdate="2014-05-14 07:00:00.0">
    <section-ref unique-name="town" home-section="true"/>
    <field name="title">Lock keeper's cottage is for sale</field>
    <relation type="teaserPicture" source="gazette" sourceid="2003"/>
  </content>
  <content source="gazette" sourceid="1005" type="news" state="published" publishdate="2014-05-21 07:00:00.0">
    <section-ref unique-name="town" home-section="true"/>
    <field name="title">Trust bids for the cottage</field>
    <relation type="stories" source="gazette" sourceid="1004"/>
  </content>
  <!-- The video in its text was never exported. -->
  <content source="gazette" sourceid="1006" type="news" state="published" publishdate="2014-05-22 12:00:00.0">
    <section-ref unique-name="town" home-section="true"/>
    <field name="title">Watch: the barge race</field>
    <field name="body"><p>Six crews took part.</p><relation source="gazette" sourceid="3001"/></field>
  </content>
  <content source="gazette" sourceid="1007" type="news" state="published" publishdate="2014-05-23 05:00:00.0">
    <section-ref unique-name="local_weather" home-section="true"/>
    <field name="title">Cloud building from the west</field>
  </content>
  <content source="gazette" sourceid="1008" type="news" state="draft" creationdate="2014-05-23 09:12:07.5">
    <section-ref unique-name="town" home-section="true"/>
    <field name="title">Summer fair (dates to come)</field>
  </content>
</escenic>
