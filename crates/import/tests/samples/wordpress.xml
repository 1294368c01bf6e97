<?xml version="1.0" encoding="UTF-8" ?>
<rss version="2.0" xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:wp="http://wordpress.org/export/1.2/">
  <channel>
    <title>Bakery</title>
    <wp:author><wp:author_id>3</wp:author_id><wp:author_login><![CDATA[baker]]></wp:author_login></wp:author>
    <item>
      <title><![CDATA[Rye & seeds]]></title>
      <link>https://blog.example/rye/</link>
      <dc:creator><![CDATA[baker]]></dc:creator>
      <wp:post_id>7</wp:post_id>
      <wp:post_date_gmt><![CDATA[2024-03-01 09:00:00]]></wp:post_date_gmt>
      <wp:comment_status><![CDATA[open]]></wp:comment_status>
      <wp:status><![CDATA[publish]]></wp:status>
      <wp:comment>
        <wp:comment_id>1</wp:comment_id>
        <wp:comment_date_gmt><![CDATA[2024-03-01 10:01:00]]></wp:comment_date_gmt>
        <wp:comment_content><![CDATA[Ends with ]]]]><![CDATA[> and
goes on]]></wp:comment_content>
        <wp:comment_approved><![CDATA[1]]></wp:comment_approved>
        <wp:comment_type><![CDATA[comment]]></wp:comment_type>
        <wp:comment_parent>0</wp:comment_parent>
        <wp:comment_user_id>0</wp:comment_user_id>
        <wp:comment_author_email><![CDATA[ida@mail.example]]></wp:comment_author_email>
        <wp:comment_author_IP><![CDATA[192.0.2.1]]></wp:comment_author_IP>
        <wp:commentmeta><wp:meta_key>a</wp:meta_key><wp:meta_value>1</wp:meta_value></wp:commentmeta>
        <wp:commentmeta><wp:meta_key>b</wp:meta_key><wp:meta_value>2</wp:meta_value></wp:commentmeta>
      </wp:comment>
      <wp:comment>
        <wp:comment_id>2</wp:comment_id>
        <wp:comment_date_gmt><![CDATA[2024-03-01 10:02:00]]></wp:comment_date_gmt>
        <wp:comment_content><![CDATA[Thanks]]></wp:comment_content>
        <wp:comment_approved><![CDATA[1]]></wp:comment_approved>
        <wp:comment_type><![CDATA[]]></wp:comment_type>
        <wp:comment_parent>1</wp:comment_parent>
        <wp:comment_user_id>3</wp:comment_user_id>
      </wp:comment>
      <wp:comment>
        <wp:comment_id>3</wp:comment_id>
        <wp:comment_date_gmt><![CDATA[2024-03-01 10:03:00]]></wp:comment_date_gmt>
        <wp:comment_content><![CDATA[Is it vegan?]]></wp:comment_content>
        <wp:comment_approved><![CDATA[0]]></wp:comment_approved>
        <wp:comment_type><![CDATA[comment]]></wp:comment_type>
        <wp:comment_parent>0</wp:comment_parent>
        <wp:comment_user_id>0</wp:comment_user_id>
      </wp:comment>
      <wp:comment>
        <wp:comment_id>4</wp:comment_id>
        <wp:comment_date_gmt><![CDATA[2024-03-01 10:04:00]]></wp:comment_date_gmt>
        <wp:comment_content><![CDATA[Wrong post]]></wp:comment_content>
        <wp:comment_approved><![CDATA[trash]]></wp:comment_approved>
        <wp:comment_type><![CDATA[comment]]></wp:comment_type>
        <wp:comment_parent>0</wp:comment_parent>
        <wp:comment_user_id>0</wp:comment_user_id>
      </wp:comment>
      <wp:comment>
        <wp:comment_id>5</wp:comment_id>
        <wp:comment_date_gmt><![CDATA[2024-03-01 10:05:00]]></wp:comment_date_gmt>
        <wp:comment_content><![CDATA[Linked from elsewhere]]></wp:comment_content>
        <wp:comment_approved><![CDATA[1]]></wp:comment_approved>
        <wp:comment_type><![CDATA[pingback]]></wp:comment_type>
        <wp:comment_parent>0</wp:comment_parent>
        <wp:comment_user_id>0</wp:comment_user_id>
      </wp:comment>
    </item>
    <item>
      <title>About</title>
      <link>https://blog.example/about/</link>
      <dc:creator><![CDATA[baker]]></dc:creator>
      <wp:post_id>8</wp:post_id>
      <wp:post_date_gmt><![CDATA[2024-02-01 09:00:00]]></wp:post_date_gmt>
      <wp:comment_status><![CDATA[open]]></wp:comment_status>
      <wp:status><![CDATA[publish]]></wp:status>
    </item>
    <item>
      <title>Spelt</title>
      <link>https://blog.example/spelt/</link>
      <dc:creator><![CDATA[baker]]></dc:creator>
      <wp:post_id>9</wp:post_id>
      <wp:post_date_gmt><![CDATA[0000-00-00 00:00:00]]></wp:post_date_gmt>
      <wp:comment_status><![CDATA[open]]></wp:comment_status>
      <wp:status><![CDATA[draft]]></wp:status>
      <wp:comment>
        <wp:comment_id>6</wp:comment_id>
        <wp:comment_date_gmt><![CDATA[2024-03-01 10:06:00]]></wp:comment_date_gmt>
        <wp:comment_content><![CDATA[On a draft]]></wp:comment_content>
        <wp:comment_approved><![CDATA[1]]></wp:comment_approved>
        <wp:comment_type><![CDATA[comment]]></wp:comment_type>
        <wp:comment_parent>0</wp:comment_parent>
        <wp:comment_user_id>0</wp:comment_user_id>
      </wp:comment>
    </item>
  </channel>
</rss>
