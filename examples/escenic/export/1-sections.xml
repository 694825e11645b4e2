<?xml version="1.0" encoding="UTF-8"?>
<escenic xmlns="http://xmlns.escenic.com/2009/import" version="2.0">
  <section source="gazette" sourceid="s-town" name="Town" unique-name="town">
    <parent unique-name="ece_frontpage"/>
  </section>
  <section source="gazette" sourceid="s-pictures" name="Pictures" unique-name="pictures">
    <parent unique-name="ece_frontpage"/>
  </section>
  <section source="gazette" sourceid="s-weather" name="Weather" unique-name="local_weather">
    <parent unique-name="ece_frontpage"/>
  </section>
  <person source="gazette" sourceid="p-newsdesk" username="newsdesk" first-name="Example" last-name="Newsdesk"/>
</escenic>
