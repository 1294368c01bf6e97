//! Tab-separated text, which CSV writers and database clients escape in different ways.

use crate::harness::*;

fn table(cells: &[impl AsRef<str>]) -> String {
    let rows = cells.iter().enumerate().map(|(id, text)| format!("{id}\t{}\tt\n", text.as_ref()));
    format!("comment_id\ttext\ttopic_id\n{}", rows.collect::<String>())
}

fn comments(texts: &[impl AsRef<str>]) -> Vec<String> {
    texts.iter().enumerate().map(|(id, text)| format!("t {id}: {}", text.as_ref())).collect()
}

#[test]
fn what_a_database_escaped_stops_the_import_until_the_flag_gives_the_true_texts() {
    for (cells, texts) in [
        (&["one\\ntwo", "C:\\\\temp", "\\N"][..], &["one\ntwo", "C:\\temp", ""][..]),
        (&["\"Fresh\" is a stretch"], &["\"Fresh\" is a stretch"]),
        (&["\"Fresh\"", "plain"], &["\"Fresh\"", "plain"]),
        (
            &["\"Measure twice", "Which?", "Mine is 27\""],
            &["\"Measure twice", "Which?", "Mine is 27\""],
        ),
        // The mysql client leaves a carriage return as it is, and INTO OUTFILE a line break too.
        (&["one\r\\ntwo"], &["one\r\ntwo"]),
    ] {
        import(table(cells)).stops_at("--escapes backslash");
        assert_eq!(import_with(table(cells), "--escapes=backslash").comments(), comments(texts));
    }
    let outfile = import_with(table(&["one\\\ntwo\\\tthree\\\\"]), "--escapes=backslash");
    assert_eq!(outfile.comments(), comments(&["one\ntwo\tthree\\"]));
}

#[test]
fn a_file_that_only_one_writer_could_have_made_needs_no_flag() {
    for (cells, texts) in [
        (&["27\" wide", "plain"][..], &["27\" wide", "plain"][..]),
        (&["\"say \"\"hi\"\"\"", "C:\\new"], &["say \"hi\"", "C:\\new"]),
        (&["\"well, yes\"", "plain"], &["well, yes", "plain"]),
        (&["\"all\"", "\"quoted\""], &["all", "quoted"]),
        (&["¯\\_(ツ)_/¯", "C:\\new"], &["¯\\_(ツ)_/¯", "C:\\new"]),
    ] {
        assert_eq!(import(table(cells)).comments(), comments(texts));
    }
}

#[test]
fn random_texts_come_back_whole_from_either_writer_or_else_the_import_stops() {
    let pieces = ["a", "n", "é", " ", "\"", "\\", "\n", "\t", ",", "word", "word", "word"];
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..50 {
        let mut text =
            || (0..random.usize(1..8)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let texts: Vec<String> = (0..12).map(|_| text()).collect();
        let escaped =
            |text: &String| text.replace('\\', "\\\\").replace('\n', "\\n").replace('\t', "\\t");
        let quoted = |text: &String| match text.contains(['"', '\n', '\t']) {
            true => format!("\"{}\"", text.replace('"', "\"\"")),
            false => text.clone(),
        };
        for (write, flag) in [
            (escaped as fn(&String) -> String, "--escapes=backslash"),
            (quoted, "--escapes=quotes"),
        ] {
            let file = table(&texts.iter().map(write).collect::<Vec<_>>());
            assert_eq!(import_with(&file, flag).comments(), comments(&texts), "{file}");
            let unflagged = import(&file);
            match unflagged.error.is_empty() {
                true => assert_eq!(unflagged.comments(), comments(&texts), "{file}"),
                false => unflagged.stops_at("--escapes"),
            }
        }
    }
}
