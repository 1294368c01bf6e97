//! Tables that are wrapped, nested, or lack what a comment usually has.

use crate::harness::*;

#[test]
fn rows_are_found_inside_wrappers_and_may_read_the_object_that_holds_them() {
    let file = r#"{"data": {"posts": [
        {"slug": "p", "list": [{"comment_id": 1, "text": "a"}]},
        {"list": [{"comment_id": 2, "text": "b"}, 7], "slug": "q"},
        {"slug": "r", "list": null}]}}"#;
    let mut outcome = import_with(file, "--rows=data.posts.list --map=topic_id=../slug");
    assert_eq!(std::mem::take(&mut outcome.skipped), [(3, "the row is not a JSON object".into())]);
    assert_eq!(outcome.comments(), ["p 1: a", "q 2: b"]);
    import_with(file, "--topic=t").stops_at("--rows data.posts");
    import_with(file, "--topic=t --rows=data.post").stops_at("nothing at `data.post`");
}

#[test]
fn nested_replies_take_their_parent_and_topic_from_the_row_that_holds_them() {
    let file = r#"{"topic_id": "t", "id": "a", "user": {"id": 5}, "text": "top", "kids": [{"id": "b", "user": null, "text": "middle", "kids": [{"id": "c", "text": "low", "kids": null}]}, {"id": "d", "text": "next"}]}"#;
    let maps = "--map=comment_id=id --map=author_id=user.id";
    assert_eq!(
        import_with(file, &format!("{maps} --map=replies=kids")).comments(),
        ["t a @5: top", "t b <a: middle", "t c <b: low", "t d <a: next"]
    );
    import_with(file, maps).stops_at("--map replies=kids");
    assert_eq!(import_with(file, &format!("{maps} --ignore=kids")).comments(), ["t a @5: top"]);

    let deep = format!("{}{}", r#"{"comment_id": 1, "kids": ["#.repeat(300), "]}".repeat(300));
    import_with(deep, "--topic=t --map=replies=kids").stops_at("limit of 200 levels");
}

#[test]
fn a_row_with_a_user_object_is_no_event() {
    let file = r#"{"comment_id": "a", "topic_id": "t", "user": {"id": "u"}}"#;
    assert_eq!(import_with(file, "--map=author_id=user.id").comments(), ["t a @u: "]);
    let typo = import(r#"{"topicid": "t", "pin": {"commentId": "a"}, "tiem": 1}"#);
    assert!(typo.events.is_empty() && !(typo.error.is_empty() && typo.skipped.is_empty()));
}

#[test]
fn mongodb_wraps_its_ids_dates_and_numbers() {
    let file = r#"{"_id": {"$oid": "65e1"}, "time": {"$date": "2024-03-01T10:00:00Z"}, "likes": {"$numberInt": "4"}}
{"_id": {"$oid": "65e2"}, "parent_id": {"$oid": "65e1"}, "time": {"$date": {"$numberLong": "1709287260000"}}}"#;
    let outcome = import_with(file, "--topic=t --map=comment_id=_id");
    assert_eq!(outcome.comments(), ["t 65e1 10:00 +4: ", "t 65e2 <65e1 10:01: "]);
}

#[test]
fn one_negative_count_makes_the_whole_column_a_net_score() {
    let tallies =
        |rows: &str| as_json(&import_with(format!("comment_id,likes\n{rows}"), "--topic=t"));
    let tally = |rest| format!("{{topicId:t,backfill:true,tally:{{commentId:{rest}}}}}");
    assert_eq!(tallies("a,3\nb,-1.2k"), [tally("a,likes:3"), tally("b,dislikes:1200")]);
    assert_eq!(tallies("a,3"), [tally("a,likes:3,keepDislikes:true")]);
    assert_eq!(import_with("comment_id,likes,dislikes\na,-1,2", "--topic=t").skipped.len(), 1);
}

#[test]
fn a_status_may_be_flags_or_times_and_the_most_hidden_wins() {
    let file = "comment_id,status,deleted_at,is_spam,approved_at,text
a,,NULL,0,2024-03-01,
b,visible,2024-03-02 10:00,f,2024-03-01,
c,,0000-00-00 00:00:00,true,2024-03-01,
d,,0001-01-01T00:00:00Z,,,";
    let flags =
        "--topic=t --map=deleted=deleted_at --map=deleted=is_spam --map=approved=approved_at";
    assert_eq!(
        import_with(file, flags).comments(),
        ["t a: ", "t b deleted: ", "t c deleted: ", "t d pending: "]
    );
    let omitted =
        "{\"comment_id\": 1, \"text\": \"x\"}\n{\"comment_id\": 2, \"text\": \"y\", \"ok\": true}";
    let outcome = import_with(omitted, "--topic=t --map=approved=ok");
    assert_eq!(outcome.comments(), ["t 1 pending: x", "t 2: y"]);
}

#[test]
fn a_status_column_of_flags_can_be_mapped_as_the_error_advises() {
    let file = "topic_id,comment_id,text,status\nt,a,,1\nt,b,,0";
    import(file).stops_at("map its column to approved, pending or deleted");
    assert_eq!(import_with(file, "--map=approved=status").comments(), ["t a: ", "t b pending: "]);
}

#[test]
fn an_id_that_a_spreadsheet_has_changed_skips_its_row() {
    let file =
        "topic_id,comment_id,parent_id,author_id\nt,a,,5.0\nt,b,#REF!,\nt,1E+05,,\nt,d,０,0.0";
    let mut outcome = import(file);
    let lines: Vec<_> = outcome.skipped.drain(..).map(|(line, _)| line).collect();
    assert_eq!((lines, outcome.comments()), (vec![2, 3, 4], vec!["t d: ".into()]));
}

#[test]
fn guests_have_no_author() {
    let file = "comment_id,author_id\na,0\nb,Anonymous\nc,-1\nd,5";
    let read = |flags| import_with(file, &format!("--topic=t {flags}")).comments().concat();
    assert_eq!(read(""), "t a: t b: t c @-1: t d @5: ");
    assert_eq!(read("--guest=-1"), "t a @0: t b @Anonymous: t c: t d @5: ");
}

#[test]
fn rows_with_no_id_get_one_that_does_not_depend_on_their_order() {
    import_with("author_id,text\nann,Good", "--topic=t").stops_at("--make-ids");
    let read =
        |rows| import_with(format!("author_id,text\n{rows}"), "--topic=t --make-ids").comments();
    let (first, second) = (read("ann,Good\nbo,Good"), read("cy,New\nbo,Good\nann,Good"));
    assert_eq!((&first[0], &first[1]), (&second[2], &second[1]));
    assert_ne!(first[0][..22], first[1][..22]);
}

#[test]
fn a_column_with_no_name_goes_by_its_number() {
    let file = ",author_id,text\n0,ann,Good\n1,bo,Bad";
    import_with(file, "--topic=t").stops_at("among #1; name the right one with --map comment_id=");
    let outcome = import_with(file, "--topic=t --map=comment_id=#1");
    assert_eq!(outcome.comments(), ["t 0 @ann: Good", "t 1 @bo: Bad"]);
}

#[test]
fn a_repeated_id_is_noted_but_not_across_topics() {
    let notes = import("topic_id,comment_id\nt,a\nu,a\nt,a").notes;
    assert!(notes.contains("repeated id: 1, such as `a` at /export:4"), "{notes}");
}
