//! `.xlsx` workbooks, written here part by part.

use std::io::{Cursor, Write};

use zip::{ZipWriter, write::SimpleFileOptions};

use crate::harness::*;

const RELATIONS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/// Rows are lines, and cells are split at commas. A cell is a number, a date as `@serial`, an
/// error such as `#NAME?`, or else a text.
fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    let cell = |text: &str| match text.strip_prefix('@') {
        Some(serial) => format!(r#"<c s="1"><v>{serial}</v></c>"#),
        None if text.is_empty() => "<c/>".to_owned(),
        None if text.parse::<f64>().is_ok() => format!("<c><v>{text}</v></c>"),
        None if text.starts_with('#') => format!(r#"<c t="e"><v>{text}</v></c>"#),
        None => format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#),
    };
    let row = |line: &str| format!("<row>{}</row>", line.split(',').map(cell).collect::<String>());
    let relation = |id: usize, kind: &str, target: &str| {
        format!(r#"<Relationship Id="r{id}" Type="{RELATIONS}/{kind}" Target="{target}"/>"#)
    };
    let (mut parts, mut listed, mut related) = (Vec::new(), String::new(), String::new());
    for (id, (name, rows)) in (1..).zip(sheets) {
        let (path, rows) =
            (format!("worksheets/sheet{id}.xml"), rows.lines().map(row).collect::<String>());
        listed += &format!(r#"<sheet name="{name}" sheetId="{id}" r:id="r{id}"/>"#);
        related += &relation(id, "worksheet", &path);
        parts.push((
            format!("xl/{path}"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        ));
    }
    let styles =
        r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>"#;
    let root = relation(1, "officeDocument", "xl/workbook.xml");
    parts.extend([
        ("_rels/.rels".into(), format!("<Relationships>{root}</Relationships>")),
        (
            "xl/workbook.xml".into(),
            format!(r#"<workbook xmlns:r="{RELATIONS}"><sheets>{listed}</sheets></workbook>"#),
        ),
        ("xl/_rels/workbook.xml.rels".into(), format!("<Relationships>{related}</Relationships>")),
        ("xl/styles.xml".into(), styles.into()),
    ]);
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        let options =
            SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        archive.start_file(name, options).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

const SHEET: &str = "Comments of March\n\ntopic_id,comment_id,parent_id,time,text,likes\n\
                     t,303897942961,,@45352.4375,Hi,12\nt,2,303897942961,1709287260000,42";

#[test]
fn a_workbook_is_read_from_the_one_sheet_that_holds_comments() {
    let expected = ["t 303897942961 10:30 +12: Hi", "t 2 <303897942961 10:01: 42"];
    assert_eq!(
        import(workbook(&[("About", "text\nRead me"), ("Data", SHEET)])).comments(),
        expected
    );
    let two = workbook(&[("March", SHEET), ("April", "topic_id,comment_id\nt,9")]);
    import(&two).stops_at("--rows SHEET");
    assert_eq!(import_with(&two, "--rows=April").comments(), ["t 9: "]);
}

#[test]
fn a_cell_that_the_spreadsheet_has_lost_skips_its_row() {
    let rows = "topic_id,comment_id,text\nt,1.2345678901234501E+18,Hi\nt,2,#NAME?";
    let skipped = import(workbook(&[("Data", rows)])).skipped;
    assert!(
        matches!(&skipped[..], [(2, id), (3, text)] if id.contains("rounded") && text.contains("#NAME?")),
        "{skipped:?}"
    );
}

#[test]
fn no_damage_to_a_sheet_causes_a_panic() {
    let words = [
        "@",
        "@1e300",
        "@-1",
        "@NaN",
        "1e999",
        "#",
        "<",
        "&",
        ",",
        "\n",
        "</t></is></c><c r=\"XFD1048576\"><is><t>",
        "</t></is></c><c t=\"s\"><v>9</v><is><t>",
    ];
    upthread_fuzz::fuzz(150, &[SHEET], &words, |bytes, _| {
        !import(workbook(&[("Data", &String::from_utf8_lossy(bytes))])).events.is_empty()
    });
}
