//! Files as people save them.
#![cfg(test)]

mod ambiguous;
mod databases;
mod dumps;
mod harness;
mod shapes;
mod systems;
mod workbooks;

use std::io::Write;

use harness::*;
use upthread_import::Options;

const CLEAN: &str = "topic_id,comment_id,parent_id,text,time,likes\n\
                     t,007,,\"Café, 你好\nagain\",1710512400,1234\n\
                     t,7,007,plain,1710512460,0\n";

#[test]
fn a_row_becomes_a_tally_and_a_comment_at_its_own_time() {
    assert_eq!(
        as_json(&import(CLEAN))[..2],
        [
            "{time:2024-03-15T14:20:00Z,topicId:t,backfill:true,tally:{commentId:007,likes:1234,keepDislikes:true}}",
            r"{time:2024-03-15T14:20:00Z,topicId:t,comment:{commentId:007,text:Café, 你好\nagain,backfill:true,topLevel:true}}",
        ]
    );
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let with_separator =
        |separator| CLEAN.replace(',', separator).replace(&format!("Café{separator}"), "Café,");
    let mut gzipped = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzipped.write_all(CLEAN.as_bytes()).unwrap();
    let rows = [
        r#"{"topicId": "t", "Comment ID": "007", "parent_id": 0, "text": "Café, 你好\nagain", "time": 1710512400000, "likes": "1,234"}"#,
        r#"{"topic_id": "t", "comment_id": 7, "parent_id": "007", "text": "plain", "time": "2024-03-15 14:21", "likes": null, "x": []}"#,
    ];
    let texts = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().into(),
        with_separator(";"),
        with_separator("\t"),
        with_separator(", "),
        format!("sep=,\nComments, exported today\n\n{CLEAN},,,,,\n  \n"),
        CLEAN.replace("topic_id,comment_id", "Topic ID, CommentId "),
        CLEAN.replace("007,,", "007,007,"),
        CLEAN.replace("007,,", "007,NULL,"),
        rows.join("\n\n"),
        format!("[\n{}\n]", rows.join(",\n")),
        rows.map(|row| row.replacen('{', "{\n", 1)).join("\n"),
    ];
    let utf_16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in
        texts.map(String::into_bytes).into_iter().chain([utf_16, gzipped.finish().unwrap()])
    {
        assert_eq!(
            as_json(&import(&bytes)),
            as_json(&import(CLEAN)),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn a_wrong_encoding_names_its_line_and_the_flag_that_settles_it() {
    let gbk = encoding_rs::GBK.encode(CLEAN).0;
    let refused = import(&gbk);
    assert!(
        refused.error.contains("export:2: this is not UTF-8")
            && refused.error.contains("--encoding")
    );
    assert_eq!(refused.events, []);
    let options = Options { encoding: "gbk".parse().ok(), ..Options::default() };
    assert_eq!(import_all(&[("export", &gbk)], options), import(CLEAN));

    let late =
        [CLEAN.as_bytes(), "t,c,,x,,0\n".repeat(50_000).as_bytes(), b"t,c,,\xe9,,0\n"].concat();
    assert!(import(late).error.contains("export:50005: this is not UTF-8"));
}

#[test]
fn a_bad_row_is_skipped_by_its_line() {
    let outcome = import(format!(
        "Title\r\n{CLEAN}\r\n\r\nt,a,,a, b,1,2\nt,b\nt,,,,,\nt,3.03898E+11,,,,\nt,9,8.0,,,\nt,c,,\"x\ny\",soon,"
    ));
    let expected = [
        (8, "7 cells"),
        (9, "only 2"),
        (10, "comment_id is empty"),
        (11, "rounded"),
        (12, "decimal point"),
        (13, "time `soon`"),
    ];
    assert_eq!((outcome.skipped.len(), &outcome.events), (expected.len(), &import(CLEAN).events));
    for ((line, reason), (expected_line, cause)) in outcome.skipped.iter().zip(expected) {
        assert!(*line == expected_line && reason.contains(cause), "{line}: {reason}");
    }
}

#[test]
fn a_file_that_cannot_be_read_on_says_why() {
    for (text, cause) in [
        (format!("{CLEAN}t,a,,\"never closed,1,2\nt,b,,,,\n"), ":5: a quote opens"),
        (format!("{CLEAN}t,a,,\"stray,1,2\nt,b,,12\" pizza,1,2\n"), ":5: a quote opens"),
        (
            "id,body\n1,x\n".into(),
            "no column `comment_id` among id, body; name the right one with --map",
        ),
        ("comment_id\n1\n".into(), "--topic"),
        ("topic_id,comment_id,Comment ID\n".into(), "two columns"),
        (CLEAN.replace("1710512460", "01/02/2024"), ":4: time `01/02/2024` is ambiguous"),
        ("[{\"topic_id\": \"t\", \"comment_id\": 1},\n{".into(), ":2: not valid JSON"),
        ("<posts>\n<row Id=\"1\" PostTypeId=\"1\" />\n".into(), "cut short"),
        ("<html></html>".into(), "Stack Exchange"),
        ("PK\u{3}\u{4}".into(), "unpack it"),
        ("<disqus><post>".into(), "cut short"),
        ("\n".into(), "empty"),
    ] {
        let error = import(&text).error;
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn events_with_no_id_or_time_get_ids_that_repeat_only_when_the_file_does() {
    let like = r#"{"topicId": "t", "vote": {"commentId": "a", "userId": "u", "value": 1}}"#;
    let file = [like, &like.replace('1', "0"), "{broken", like, &like.replace("value", "valeu")]
        .join("\n");
    let outcome = import(&file);
    assert_ne!(outcome.events[0].id, outcome.events[2].id);
    assert_eq!(outcome.skipped.iter().map(|(line, _)| *line).collect::<Vec<_>>(), [3, 5]);
    assert_eq!(outcome, import(&file));
}

#[test]
fn no_damage_to_a_file_causes_a_panic_or_loses_a_row_in_silence() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..300 {
        let mut bytes = CLEAN.as_bytes().to_vec();
        bytes[random.usize(46..CLEAN.len())] = random.choice(*b"\",;\n\r\0\xff{<9e-:").unwrap();
        let outcome = import(&bytes);
        let is_reported = !outcome.error.is_empty() || !outcome.skipped.is_empty();
        assert!(is_reported || outcome.events.len() == 4, "{}", String::from_utf8_lossy(&bytes));
    }
}
