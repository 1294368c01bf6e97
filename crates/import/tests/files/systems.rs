//! Made-up exports in the shapes of the comment systems.

use crate::harness::*;

/// Also asserts that nothing personal is in any event.
#[track_caller]
fn read(file: &str, flags: &str) -> Vec<String> {
    let outcome = import_with(file, flags);
    let all = as_json(&outcome).concat();
    assert!(
        ["@mail.example", "192.0.2.", "token"].iter().all(|secret| !all.contains(secret)),
        "{all}"
    );
    outcome.comments()
}

const DISQUS: &str = include_str!("../samples/disqus.xml");
const WXR: &str = include_str!("../samples/wordpress.xml");

#[test]
fn disqus_is_known_by_its_content() {
    assert_eq!(
        read(DISQUS, ""),
        [
            "https://blog.example/rye/ 501 @ida 10:01: <p>Soak the seeds & wait</p>",
            "https://blog.example/rye/ 502 <501 10:02: <p>How long?</p>",
            "https://blog.example/rye/ 503 @seller 10:03 deleted: <p>Cheap flour</p>",
            "https://blog.example/rye/ 504 @ida 10:04 deleted: <p>Never mind</p>",
            "https://blog.example/rye/ 505 @jo 10:05 pending: Salt <first> & ½",
        ]
    );
    let by_identifier = as_json(&import_with(DISQUS, "--map=topic_id=thread.id"));
    assert_eq!(
        by_identifier[0],
        "{time:2024-03-01T09:00:00Z,topicId:post-7,topic:{title:Rye & seeds}}"
    );
    assert!(by_identifier.iter().all(|event| event.contains("topicId:post-7")));
    import_with(DISQUS, "--format=waline").stops_at("a disqus export");
}

#[test]
fn wordpress_xml_is_known_by_its_content() {
    assert_eq!(
        read(WXR, "--time-zone=+05:00"),
        [
            "7 1 10:01: Ends with ]]> and\ngoes on",
            "7 2 <1 @3 10:02: Thanks",
            "7 3 10:03 pending: Is it vegan?",
            "7 4 10:04 deleted: Wrong post",
            "9 6 10:06: On a draft",
        ]
    );
    let events = as_json(&import(WXR)).concat();
    assert!(events.contains("topicId:7,topic:{authorId:3,title:Rye & seeds}"), "{events}");
    assert!(events.contains("topicId:9,backfill:true,status:{status:STATUS_PENDING}"), "{events}");
    assert!(!events.contains("topicId:8"), "a post with no comments is no topic");
}

#[test]
fn the_wordpress_table_hides_what_wordpress_hides() {
    let file = "comment_ID,comment_post_ID,comment_author_email,comment_author_IP,comment_date,comment_date_gmt,comment_content,comment_approved,comment_type,comment_parent,user_id
1,7,a@mail.example,192.0.2.1,2024-03-01 12:00:00,2024-03-01 10:00:00,Good,1,comment,0,0
2,7,,,2024-03-01 12:01:00,0000-00-00 00:00:00,Held,0,,1,4
3,7,,,,2024-03-01 10:02:00,Pills,spam,,0,0
4,8,,,,2024-03-01 10:03:00,Binned,post-trashed,review,0,0
5,9,,,,2024-03-01 10:04:00,Card declined,1,order_note,0,0";
    assert_eq!(
        read(file, "--format=wordpress --time-zone=+02:00"),
        [
            "7 1 10:00: Good",
            "7 2 <1 @4 10:01 pending: Held",
            "7 3 10:02 deleted: Pills",
            "8 4 10:03 deleted: Binned"
        ]
    );
    import(file).stops_at("--format wordpress");
    import_with(file, "--topic=t --map=status=comment_approved")
        .stops_at("map its column to approved");
    import_with(file, "--topic=t").stops_at("--map approved=comment_approved");
    import_with(file.replace("comment_approved", "other"), "--format=wordpress")
        .stops_at("no column `comment_approved`");
}

#[test]
fn waline_is_read_with_or_without_its_wrapper() {
    let rows = [
        r#"{"objectId": 1, "url": "/p/", "user_id": 2, "mail": "a@mail.example", "ip": "192.0.2.1", "comment": "Hi", "insertedAt": "2024-03-01T10:00:00.000Z", "status": "approved", "like": 3, "sticky": 1, "pid": null}"#,
        r#"{"objectId": "b", "url": "/p/", "comment": "Held", "insertedAt": {"__type": "Date", "iso": "2024-03-01T10:01:00.000Z"}, "status": "waiting", "pid": 1, "rid": 1}"#,
        r#"{"objectId": "c", "url": "/p/", "comment": "Pills", "insertedAt": "2024-03-01 10:02:00", "status": "spam"}"#,
    ];
    let wrapped = format!(
        "{{\n\"type\": \"waline\", \"data\": {{\"Comment\": [{}], \"Users\": [{{\"password\": \"token\"}}]}}}}",
        rows.join(",\n")
    );
    for file in
        [wrapped.replace('\n', ""), wrapped, rows.join("\n"), format!("[{}]", rows.join(","))]
    {
        assert_eq!(
            read(&file, "--format=waline"),
            [
                "/p/ 1 @2 10:00 +3 pinned: Hi",
                "/p/ b <1 10:01 pending: Held",
                "/p/ c 10:02 deleted: Pills"
            ]
        );
        import(&file).stops_at("--format waline");
    }
}

#[test]
fn twikoo_counts_its_lists_of_voters_and_keeps_its_tokens_out() {
    let file = r#"[
        {"_id": "a", "id": "old", "uid": "token", "mailMd5": "0f", "url": "/p/", "comment": "<p>Hi</p>", "created": 1709287200000, "like": ["token", "token2"], "top": true},
        {"_id": {"$oid": "b"}, "url": "/p/", "comment": "Held", "created": {"$numberLong": "1709287260000"}, "rid": "a", "isSpam": true, "ups": ["x"], "downs": ["y", "z"]}]"#;
    assert_eq!(
        read(file, "--format=twikoo"),
        ["/p/ a 10:00 +2 pinned: <p>Hi</p>", "/p/ b <a 10:01 +1 -2 pending: Held"]
    );
}

#[test]
fn artalk_is_read_one_site_at_a_time() {
    let file = r#"[
        {"id": "1", "rid": "0", "content": "Hi", "email": "a@mail.example", "ip": "192.0.2.1", "is_pending": "false", "is_pinned": "true", "vote_up": "4", "vote_down": "1", "created_at": "2024-03-01 18:00:00 +0800", "page_key": "/p/", "site_name": "Blog"},
        {"id": "2", "rid": "1", "content": "Held", "is_pending": "true", "created_at": "2024-03-01 18:01:00 +0800", "page_key": "/p/", "site_name": "Shop"}]"#;
    import_with(file, "--format=artalk").stops_at("--ignore site_name");
    assert_eq!(
        read(file, "--format=artalk --ignore=site_name"),
        ["/p/ 1 10:00 +4 -1 pinned: Hi", "/p/ 2 <1 10:01 pending: Held"]
    );
}

#[test]
fn remark42_has_nested_users_and_net_scores() {
    let rows = r#"{"id": "a", "pid": "", "text": "<p>Hi</p>", "orig": "Hi", "user": {"id": "u1", "ip": "192.0.2.1"}, "locator": {"site": "s", "url": "/p/"}, "score": 2, "votes": {"u2": true}, "time": "2024-03-01T05:00:00.5-05:00", "pin": true}
{"id": "b", "pid": "a", "text": "No", "user": {"id": "u2"}, "locator": {"site": "s", "url": "/p/"}, "score": -1, "time": "2024-03-01T10:01:00Z"}
{"id": "c", "pid": "", "text": "", "user": {"id": "deleted"}, "locator": {"site": "s", "url": "/p/"}, "score": 0, "time": "2024-03-01T10:02:00Z", "delete": true}"#;
    let backup = format!("{{\"version\": 1, \"users\": [], \"posts\": []}}\n{rows}");
    for file in [rows, &backup] {
        assert_eq!(
            read(file, "--format=remark42"),
            ["/p/ a @u1 10:00 +2 pinned: Hi", "/p/ b <a @u2 10:01 -1: No", "/p/ c 10:02 deleted: "]
        );
        import(file).stops_at("--format remark42");
    }
}

#[test]
fn commento_marks_a_deletion_only_by_its_text() {
    let row = |id, parent, by, text, state| {
        format!(
            r#"{{"commentHex": "{id}", "domain": "blog.example", "url": "/p/", "commenterHex": "{by}", "markdown": "{text}", "parentHex": "{parent}", "score": -1, "state": "{state}", "creationDate": "2024-03-01T10:00:00Z", "deleted": false}}"#
        )
    };
    let rows = [
        row("a", "root", "f0", "Hi", "approved"),
        row("b", "a", "anonymous", "Pills", "flagged"),
        row("c", "a", "anonymous", "[deleted]", "approved"),
    ];
    let file = format!(
        r#"{{"version": 1, "comments": [{}], "commenters": [{{"email": "a@mail.example"}}]}}"#,
        rows.join(",")
    );
    assert_eq!(
        read(&file, "--format=commento"),
        [
            "/p/ a @f0 10:00 -1: Hi",
            "/p/ b <a 10:00 -1 pending: Pills",
            "/p/ c <a 10:00 -1 deleted: "
        ]
    );
}

#[test]
fn youtube_pages_hold_threads_and_their_replies() {
    let comment = |id, rest| {
        format!(
            r#"{{"id": "{id}", "snippet": {{"textDisplay": "a&amp;b", "textOriginal": "a&b", "authorChannelId": {{"value": "UC1"}}, "likeCount": 2, "publishedAt": "2024-03-01T10:00:00Z"{rest}}}}}"#
        )
    };
    let (top, reply) = (
        comment("a", ""),
        comment("a.1", r#", "parentId": "a", "moderationStatus": "heldForReview""#),
    );
    let page = format!(
        r#"{{"etag": "e", "items": [{{"id": "a", "snippet": {{"videoId": "v", "topLevelComment": {top}}}, "replies": {{"comments": [{reply}]}}}}]}}"#
    );
    let expected = ["v a @UC1 10:00 +2: a&b", "v a.1 <a @UC1 10:00 +2 pending: a&b"];
    let last = r#"{"items": []}"#;
    for file in [format!("{page}\n{last}"), format!("[{page}, {last}]"), format!("{page}{last}")] {
        assert_eq!(read(&file, "--format=youtube"), expected);
    }
    assert_eq!(
        read(&format!(r#"{{"items": [{reply}]}}"#), "--format=youtube --topic=v"),
        expected[1..]
    );
}

#[test]
fn yt_dlp_takes_the_video_for_the_topic_wherever_its_id_stands() {
    let comments = r#""comments": [{"id": "a", "parent": "root", "text": "Hi", "author_id": "UC1", "timestamp": 1709287200, "like_count": 3, "is_pinned": true}, {"id": "a.1", "parent": "a", "text": "Yes", "like_count": null}]"#;
    let video = r#""id": "v", "like_count": 500, "formats": [{"id": "f"}]"#;
    for file in [format!("{{{video}, {comments}}}"), format!("{{{comments}, {video}}}")] {
        assert_eq!(
            read(&file, "--format=yt-dlp"),
            ["v a @UC1 10:00 +3 pinned: Hi", "v a.1 <a: Yes"]
        );
        import_with(&file, "--topic=t --map=comment_id=id").stops_at("--rows comments");
        import(&file).stops_at("--format yt-dlp");
    }
    import_with(format!("{{{video}}}"), "--format=yt-dlp").stops_at("no column `text`");
}
