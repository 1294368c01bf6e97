//! Mutated exports are read or refused without a panic, and the same whether or not they are packed.
#![cfg(test)]

use std::{fs, io::Write, ops::ControlFlow, path::Path};

use flate2::{Compression, write::GzEncoder};
use upthread_fuzz::{Rng, fuzz};
use upthread_import::{Format, Import, Item, Options};
use upthread_proto::v1::Event;

const EVENTS: [&str; 2] = [
    r#"{"id":"e","time":"2024-03-15T14:20:00.5Z","topicId":"t","vote":{"commentId":"a","userId":"u","value":1}}
{"topicId":"t","signals":{"commentId":"a","values":{"s":1.5}}}"#,
    r#"[{"topicId":"t","comment":{"commentId":"a","text":"你好\n"}},
{"topicId":"t","status":{"commentId":"a","status":"STATUS_DELETED"}}]"#,
];

const TABLES: [&str; 5] = [
    "topic_id, comment_id, text\nt, a, \"one, é\ntwo\", \nt, b, \\N",
    "topic_id,comment_id,parent_id,text,time,likes\nt,007,,\"Café, \"\"你好\"\"\nagain\",1710512400.5,1.2k\n\
     t,7,007,plain,2024-03-15 19:50:00.25+05:30,\"1,234\"\n",
    "Title\r\ntopic_id;comment_id;time;status;pinned\r\nt;a;March 15th, 2024 at 2:20 p.m.;deleted;yes\r\n\
     t;b;2024年3月15日 下午2:20;visible;0\r\n",
    "topic_id\tcomment_id\ttime\nt\ta\t20240315142000\nt\tb\t31/12/9999 23:59 -0400\nt\tc\t1710512400000000000",
    "{\n\"topicId\":\"t\",\"Comment ID\":7,\"parent_id\":null,\"time\":1710512400000,\"likes\":\"10万+\"}\n\
     {\"topic_id\":\"t\",\"comment_id\":\"b\",\"x\":[{}]}",
];

const WRAPPED: [&str; 2] = [
    r#"{"items":[{"id":"a","snippet":{"videoId":"v","textOriginal":"x","likeCount":{"$numberInt":"4"}},
"replies":{"comments":[{"id":"b","snippet":{"textDisplay":"y"}}]}}],"more":[{}]}"#,
    r#"{"items":null}
{"id":"a","snippet":{"videoId":"v","textOriginal":"x"}}"#,
];

const REDDIT: [&str; 2] = [
    r#"{"id":"a","link_id":"t3_t","parent_id":"t1_p","body":"&lt;x","created_utc":"1710512400","ups":9,"downs":2}"#,
    r#"[{"kind":"Listing","data":{"children":[{"kind":"t3","data":{"id":"t","title":"T","score":-3}},
{"kind":"t1","data":{"id":"a","link_id":"t3_t","created_utc":1.7105124e9,"stickied":true,
"replies":{"data":{"children":[{"kind":"more"}]}}}}]}}]"#,
];

const STACK_EXCHANGE: [&str; 3] = [
    r#"<?xml version="1.0"?><posts><row Id="1" PostTypeId="1" Title="&#x4f60;&amp;"/>
<row Id="2" PostTypeId="2" ParentId="1" Body="&lt;p&gt;" CreationDate="2014-01-21T20:26:05.043"/></posts>"#,
    r#"<comments><row Id="3" PostId="2" Score="4" Text="é" UserId="5"></row></comments>"#,
    r#"<votes><row Id="5" PostId="2" VoteTypeId="3" CreationDate="2014-01-21"/></votes>"#,
];

const WORDS: &str = "\" ' , ; \t \n \r \0 \\ \\ud800 { } [ ] : null {} [] < > /> </ <!-- <![CDATA[ <!DOCTYPE <? \
                     & &#0; &#xffffffff; = - + . 0 9 60 99 9999 32767 4294967296 99999999999999999999 \
                     1e19 e999 NaN T Z +25:59 pm 万 年 ９ ½ ﷺ İ \u{feff} \u{ffff}";

/// The events, the lines that were skipped, and whether the file was read to its end.
type Outcome = (Vec<Event>, Vec<u64>, bool);

fn import(path: &Path, bytes: &[u8], options: &Options) -> Outcome {
    fs::write(path, bytes).unwrap();
    let (mut events, mut skipped) = (Vec::new(), Vec::new());
    let result = Import::new(&[path.into()], options.clone()).unwrap().run(&mut |item| {
        match item {
            Item::Row { events: row, .. } => events.extend(row),
            Item::Skipped { origin, .. } => skipped.push(origin.line),
            Item::Note(_) | Item::Layout(_) | Item::ExportHeader(_) | Item::ExportRow(_) => {}
        }
        ControlFlow::Continue(())
    });
    (events, skipped, result.is_ok())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

fn options(format: Option<Format>, random: &mut Rng) -> Options {
    let mut rarely = |choices: &[&'static str]| *choices.get(random.usize(..12)).unwrap_or(&"?");
    Options {
        encoding: rarely(&["gbk", "utf-16le"]).parse().ok(),
        time_zone: rarely(&["+14:00", "-12:00"]).parse().ok(),
        date_order: rarely(&["dmy", "mdy"]).parse().ok(),
        escapes: rarely(&["backslash", "quotes", "none"]).parse().ok(),
        time_format: rarely(&["%Y%m%d%H%M%S"]).parse().ok(),
        format: format.filter(|_| random.bool()),
        ..Options::default()
    }
}

fn fuzz_files(format: Option<Format>, samples: &[impl AsRef<[u8]>]) {
    let folder = tempfile::tempdir().unwrap();
    // Comments and votes look for it beside them.
    fs::write(folder.path().join("Posts.xml"), STACK_EXCHANGE[0]).unwrap();
    let path = folder.path().join("export");
    let words: Vec<_> = WORDS.split(' ').chain([" "]).collect();
    fuzz(500, samples, &words, |bytes, random| {
        let options = options(format, random);
        let outcome @ (events, skipped, _) = &import(&path, bytes, &options);
        if !bytes.starts_with(b"\x1f\x8b") {
            let lines = 1 + bytes.iter().filter(|byte| b"\r\n".contains(byte)).count() as u64;
            assert!(skipped.iter().all(|line| (1..=lines).contains(line)), "lines {skipped:?}");
            if random.u32(..8) == 0 {
                // As text, because NaN is a valid signal here.
                let packed = import(&path, &gzip(bytes), &options);
                assert_eq!(format!("{packed:?}"), format!("{outcome:?}"));
            }
        }
        !events.is_empty()
    });
}

#[test]
fn mutated_events() {
    fuzz_files(Some(Format::Events), &EVENTS);
}

#[test]
fn mutated_tables() {
    fuzz_files(Some(Format::Table), &TABLES);
}

#[test]
fn mutated_reddit_listings() {
    fuzz_files(Some(Format::Reddit), &REDDIT);
}

#[test]
fn mutated_stack_exchange_dumps() {
    fuzz_files(Some(Format::StackExchange), &STACK_EXCHANGE);
}

#[test]
fn mutated_xml_exports() {
    fuzz_files(None, &[include_str!("samples/disqus.xml"), include_str!("samples/wordpress.xml")]);
}

#[test]
fn mutated_wrappers() {
    fuzz_files("youtube".parse().ok(), &WRAPPED);
}

#[test]
fn mutated_gzip() {
    let texts = [&EVENTS[..], &TABLES, &REDDIT, &STACK_EXCHANGE].concat();
    // The second member, which is empty, has fields that no checksum covers.
    let pack = |text: &&str| [gzip(text.as_bytes()), gzip(b"")].concat();
    fuzz_files(None, &texts.iter().map(pack).collect::<Vec<_>>());
}
