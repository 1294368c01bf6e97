//! A file that could mean two things stops before any row is given out, and names the flag.

use crate::harness::*;

#[test]
fn an_unread_column_stops_the_import_only_if_it_would_hide_a_comment() {
    for (column, shown, hidden, field) in [
        ("deleted_at", "NULL", "2024-03-01 10:00", "deleted"),
        ("isDeleted", "false", "true", "deleted"),
        ("is_spam", "0", "1", "deleted"),
        ("Is Approved", "yes", "no", "approved"),
        ("published", "", "0", "approved"),
        ("active", "2024-03-01", "false", "approved"),
        ("moderation.deleted", "false", "true", "deleted"),
        ("meta.status", "ok", "spam", "status"),
        ("is_pending", "", "t", "pending"),
        ("state", "Ohio", "trash", "status"),
    ] {
        let file = |value| format!("topic_id,comment_id,text,{column}\nt,a,,{shown}\nt,b,,{value}");
        assert_eq!(import(file(shown)).comments(), ["t a: ", "t b: "]);
        import(file(hidden)).stops_at(&format!("--map {field}={column}"));
        let ignored = import_with(file(hidden), &format!("--ignore={}", column.replace(' ', "")));
        assert_eq!(ignored.comments(), ["t a: ", "t b: "]);
    }
}

#[test]
fn a_column_that_no_field_can_read_may_stop_the_import_too() {
    let file = |column, value| format!("topic_id,comment_id,{column}\nt,a,{value}");
    import(file("deleted_by", "7")).stops_at("--ignore deleted_by");
    import(file("author_banned", "false")).stops_at("without --csv");
    for (column, value) in [("deleted_by", "NULL"), ("deleted_by", "0"), ("user.status", "deleted")]
    {
        assert_eq!(import(file(column, value)).comments(), ["t a: "]);
    }
}

#[test]
fn a_parent_that_stands_for_the_top_level_is_no_placeholder() {
    let file = |top: &str| {
        format!("topic_id,comment_id,parent_id\n70,a,{top}\n70,b,a\n70,c,b\n70,d,b\n70,e,{top}")
    };
    let expected = ["70 a: ", "70 b <a: ", "70 c <b: ", "70 d <b: ", "70 e: "];
    assert_eq!(import(file("root")).comments(), expected);
    for (top, flag) in
        [("-1", "--top-level=-1"), ("None", "--top-level=None"), ("70", "--top-level=topic_id")]
    {
        import(file(top)).stops_at(flag);
        assert_eq!(import_with(file(top), flag).comments(), expected);
    }
    assert_eq!(import_with(file("x"), "--missing-parents").comments()[0], "70 a <x: ");
}

#[test]
fn root_is_a_comment_if_a_row_has_that_id_and_a_few_missing_parents_are_only_noted() {
    let outcome = import("topic_id,comment_id,parent_id\nt,a,root\nt,root,\nt,b,lost\nt,c,lost");
    assert_eq!(outcome.comments(), ["t a <root: ", "t root: ", "t b <lost: ", "t c <lost: "]);
    assert!(
        outcome.notes.contains("not in these files: 2, such as to `lost`"),
        "{}",
        outcome.notes
    );
}

#[test]
fn a_parent_of_zero_is_a_comment_if_that_comment_has_an_empty_parent() {
    let parents = |first: &str| {
        let file = format!("topic_id,comment_id,parent_id\nt,1,0\nt,0,{first}");
        as_json(&import(file))[0].contains("parentId:0")
    };
    assert!(parents("") && !parents("0"));
}

#[test]
fn a_mapped_column_that_no_row_has_stops_before_the_first_row() {
    let file = "{\"comment_id\": 1, \"text\": \"a\"}\n{\"comment_id\": 2, \"pid\": 1}";
    import_with(file, "--topic=t --map=parent_id=pdi").stops_at("no column `pdi` among pid");
    assert_eq!(
        import_with(file, "--topic=t --map=parent_id=pid").comments(),
        ["t 1: a", "t 2 <1: "]
    );
}

#[test]
fn a_file_has_one_order_of_day_and_month() {
    let file =
        |dates: [&str; 2]| format!("topic_id,comment_id,time\nt,a,{}\nt,b,{}", dates[0], dates[1]);
    let first_day = |outcome: Outcome| as_json(&outcome)[0][6..16].to_owned();
    assert_eq!(first_day(import(file(["01/02/2024", "15/02/2024"]))), "2024-02-01");
    assert_eq!(first_day(import(file(["01/02/2024", "2/15/2024 2:20 PM"]))), "2024-01-02");
    import(file(["15/02/2024", "02/16/2024"])).stops_at("has the day first, but");
    let open = file(["01/02/2024", "03/03/2024"]);
    import(&open).stops_at("--date-order");
    assert_eq!(first_day(import_with(&open, "--date-order=mdy")), "2024-01-02");
}

#[test]
fn a_quote_that_csv_would_drop_is_reported() {
    let outcome = import("topic_id,comment_id,text\nt,a,\"Fresh\" is a stretch\nt,b,\"fine\" \n");
    assert!(matches!(&outcome.skipped[..], [(2, reason)] if reason.contains("--escapes none")));
    assert_eq!(outcome.events.len(), 1);
    let plain =
        import_with("topic_id^comment_id^text\nt^a^\"Fresh\", \\n", "--escapes=none --delimiter=^");
    assert_eq!(plain.comments(), ["t a: \"Fresh\", \\n"]);
}
