//! Labelled texts as people save them.
#![cfg(test)]

use std::{fs, ops::ControlFlow};

use upthread_import::{Example, Format, Import, Item, Options};

/// Each row as `text:removed`, or as `skipped`. The error, if reading stopped.
fn read(bytes: impl AsRef<[u8]>, map: &[&str]) -> Result<Vec<String>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let columns = map.iter().map(|one| one.parse().unwrap()).collect();
    let options =
        Options { examples: true, format: Some(Format::Table), columns, ..Options::default() };
    let mut rows = Vec::new();
    let mut take = |item| {
        match item {
            Item::Row { events, .. } => {
                let Example { text, removed } = Example::from_row(events);
                rows.push(format!("{text}:{removed}"));
            }
            Item::Skipped { .. } => rows.push("skipped".into()),
            Item::Note(_) | Item::Layout(_) | Item::ExportHeader(_) | Item::ExportRow(_) => {}
        }
        ControlFlow::Continue(())
    };
    let read = Import::new(&[file.path().into()], options).and_then(|files| files.run(&mut take));
    read.map(|()| rows).map_err(|error| error.to_string())
}

#[test]
fn the_usual_columns_labels_and_formats_need_no_flags() {
    let utf16 = "\u{feff}Label\tText\nspam\tbuy\nham\t你好\n".encode_utf16();
    for file in [
        "text,label\nbuy,1\n你好,0\n".into(),
        "\u{feff}Our list\r\n\r\n;CONTENT;CLASS\r\n0;buy;1.0\r\n1;你好;0.0\r\n".into(),
        "comment,comment_text,label\n7,buy,Removed\n8,你好,not_spam\n".into(),
        utf16.flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
        "{\"text\": \"buy\", \"label\": 1}\n{\"text\": \"你好\", \"label\": \"kept\"}".into(),
        r#"[{"body": "buy", "is_spam": true}, {"body": "你好", "is_spam": false}]"#.into(),
    ] {
        assert_eq!(read(&file, &[]).unwrap(), ["buy:true", "你好:false"]);
    }
}

#[test]
fn a_row_that_nobody_judged_is_skipped() {
    let file = "text,status\na,\nb,pending\nc,2\nd,NULL\ne,trash\nf,approved\n";
    let rows = read(file, &["label=status"]).unwrap();
    assert_eq!(rows, ["skipped", "skipped", "skipped", "skipped", "e:true", "f:false"]);
}

#[test]
fn a_missing_column_or_a_stray_mapping_stops_with_advice() {
    assert!(read("text,verdict\na,1\n", &[]).unwrap_err().contains("--map label=COLUMN"));
    assert!(read("text,class\na,1\n", &["label=typo"]).unwrap_err().contains("`typo`"));
    assert!(read("text,label\na,1\n", &["likes=a"]).unwrap_err().contains("are text, label"));
}

#[test]
fn a_folder_is_no_table() {
    let options = Options { examples: true, format: Some(Format::Table), ..Options::default() };
    let error = Import::new(&[".".into()], options).err().unwrap().to_string();
    assert_eq!(error, ".: this is a folder; name the files in it");
}
