<?xml version="1.0" encoding="utf-8"?>
<disqus xmlns="http://disqus.com" xmlns:dsq="http://disqus.com/disqus-internals">
  <category dsq:id="1"><forum>bakery</forum><title>General</title></category>
  <thread dsq:id="70">
    <id>post-7</id>
    <forum>bakery</forum>
    <category dsq:id="1"/>
    <link>https://blog.example/rye/</link>
    <title>Rye &amp; seeds</title>
    <message/>
    <createdAt>2024-03-01T09:00:00Z</createdAt>
    <isDeleted>false</isDeleted>
  </thread>
  <thread dsq:id="80"><id/><link>https://blog.example/about/</link><title>About</title></thread>
  <post dsq:id="501">
    <id>wp_id=1</id>
    <message>
      <![CDATA[<p>Soak the seeds & wait</p>]]>
    </message>
    <createdAt>2024-03-01T10:01:00Z</createdAt>
    <isDeleted>false</isDeleted>
    <isSpam>false</isSpam>
    <author>
      <email>ida@mail.example</email>
      <name>Ida</name>
      <isAnonymous>false</isAnonymous>
      <username>ida</username>
    </author>
    <ipAddress>192.0.2.1</ipAddress>
    <thread dsq:id="70"/>
  </post>
  <post dsq:id="502">
    <id/>
    <message><![CDATA[<p>How long?</p>]]></message>
    <createdAt>2024-03-01T10:02:00Z</createdAt>
    <author><name>Ida</name><isAnonymous>true</isAnonymous></author>
    <thread dsq:id="70"/>
    <parent dsq:id="501"/>
  </post>
  <post dsq:id="503">
    <message><![CDATA[<p>Cheap flour</p>]]></message>
    <createdAt>2024-03-01T10:03:00Z</createdAt>
    <isDeleted>false</isDeleted>
    <isSpam>true</isSpam>
    <author><username>seller</username></author>
    <thread dsq:id="70"/>
  </post>
  <post dsq:id="504">
    <message><![CDATA[<p>Never mind</p>]]></message>
    <createdAt>2024-03-01T10:04:00Z</createdAt>
    <isDeleted>true</isDeleted>
    <isSpam>false</isSpam>
    <author><username>ida</username></author>
    <thread dsq:id="70"/>
  </post>
  <post dsq:id="505">
    <message>Salt &lt;first&gt; &amp; &#189;</message>
    <createdAt>2024-03-01T10:05:00</createdAt>
    <isApproved>false</isApproved>
    <author><username>jo</username></author>
    <thread>post-7</thread>
  </post>
</disqus>
