<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:media="http://search.yahoo.com/mrss/">
  <channel>
    <title>News of the Example Library</title>
    <link>https://library.example.org/news/</link>
    <description>Acquisitions, exhibitions and talks</description>
    <item>
      <title>Ships &amp; shipwrights: 400 harbour plans are online</title>
      <link>https://library.example.org/news/harbour-plans</link>
      <guid isPermaLink="false">library.example.org,2024:news-31</guid>
      <pubDate>Tue, 12 Mar 2024 09:30:00 +0000</pubDate>
      <dc:creator>Map Room</dc:creator>
      <dc:creator>Imaging Studio</dc:creator>
      <category>Maps</category>
      <category>Digitisation</category>
      <description><![CDATA[<p>The plans cover <em>two centuries</em> of work on the docks.</p>]]></description>
      <media:thumbnail url="images/harbour.jpg"/>
    </item>
    <item>
      <title>A talk on reading an astrolabe</title>
      <link>https://library.example.org/news/astrolabe-talk</link>
      <guid isPermaLink="false">library.example.org,2024:news-30</guid>
      <pubDate>Fri, 16 Feb 2024 17:00:00 +0000</pubDate>
      <dc:creator>Special Collections</dc:creator>
      <category>Talks</category>
      <description>A recording of the evening, with Chaucer’s treatise as the guide.</description>
      <enclosure url="https://library.example.org/audio/astrolabe.mp3" length="28311552" type="audio/mpeg"/>
    </item>
    <item>
      <title>The reading room opens on Saturdays</title>
      <link>https://library.example.org/news/saturdays</link>
      <guid isPermaLink="false">library.example.org,2024:news-29</guid>
      <pubDate>Mon, 08 Jan 2024 08:00:00 +0000</pubDate>
      <description>Order manuscripts by noon on the Thursday before.</description>
    </item>
  </channel>
</rss>
