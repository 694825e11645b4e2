<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
  <channel>
    <title>The Example Gazette</title>
    <link>https://gazette.example.org/</link>
    <description>Stories as they were published</description>
    <item>
      <title>Ford closes for the hay harvest</title>
      <link>https://gazette.example.org/town/article1002.ece</link>
      <description><![CDATA[<p><img src="/ford.png">Carts have right of way, says
        <a href="https://council.example.org/notices/88">the council's notice</a>. Drivers should follow
        <a href="https://council.example.org/diversions">the diversion</a>.</p>]]></description>
    </item>
    <item>
      <title>Towpath vote is put off</title>
      <link>https://gazette.example.org/town/article1003.ece</link>
      <description><![CDATA[<p>See <a href="https://council.example.org/agenda">the agenda</a> and
        <a href="https://council.example.org/minutes">the minutes</a>.</p>]]></description>
    </item>
  </channel>
</rss>
