//! Reddit's and Stack Exchange's dumps.

use upthread_import::Options;

use crate::harness::*;

#[test]
fn reddit_counts_are_ups_and_downs_or_else_the_net_score() {
    let counts = |votes: &str| {
        let row = format!(
            r#"{{"id": "a", "link_id": "t3_t", "parent_id": "t1_p", "body": "[removed]", "created_utc": "9", {votes}}}"#
        );
        import(row).comments().concat()
    };
    assert_eq!(counts(r#""ups": 9, "downs": 2"#), "t a <p 00:00 +9 -2 deleted: ");
    assert_eq!(counts(r#""ups": -3, "downs": 0, "score": -3"#), "t a <p 00:00 -3 deleted: ");
}

#[test]
fn stack_exchange_votes_find_their_question_in_the_posts_beside_them() {
    let posts =
        br#"<posts><row Id="1" PostTypeId="1"/><row Id="2" PostTypeId="2" ParentId="1"/></posts>"#;
    let vote = |(id, post, kind)| {
        format!(r#"<row Id="{id}" PostId="{post}" VoteTypeId="{kind}" CreationDate="2014-01-21"/>"#)
    };
    let votes = format!(
        "<votes>{}</votes>",
        [(5, 2, 3), (6, 1, 2), (7, 2, 1), (8, 9, 2)].map(vote).concat()
    );
    assert_eq!(
        as_json(&import_all(
            &[("Votes.xml", votes.as_bytes()), ("Posts.xml", posts)],
            Options::default()
        )),
        [
            "{time:2014-01-21T00:00:00Z,topicId:q1,vote:{commentId:a2,userId:vote-5,value:-1}}",
            "{time:2014-01-21T00:00:00Z,topicId:q1,vote:{userId:vote-6,value:1}}",
        ]
    );
}

#[test]
fn a_reddit_comment_that_went_after_it_was_fetched_is_deleted() {
    let rows = [
        r#""body": "rude", "_meta": {"was_deleted_later": true, "removal_type": "removed"}"#,
        r#""body": "regret", "_meta": {"was_deleted_later": true, "removal_type": "deleted"}"#,
        r#""body": "[ Removed by Reddit ]""#,
        r#""body": "restored", "_meta": {"was_initially_deleted": true, "removal_type": "removed"}"#,
    ];
    let file = rows.map(|rest| format!(r#"{{"id": "a", "link_id": "t3_t", {rest}}}"#)).join("\n");
    assert_eq!(
        import(file).comments(),
        ["t a deleted: rude", "t a deleted: ", "t a deleted: ", "t a: restored"]
    );
}

#[test]
fn an_answer_has_its_score_only_without_votes_and_fabricated_posts_are_left_out() {
    let posts = br#"<posts><row Id="1" PostTypeId="1"/>
        <row Id="2" PostTypeId="2" ParentId="1" Score="7" Body="Yes"/>
        <row Id="3" PostTypeId="2" ParentId="1" Score="-2" Body="No"/>
        <row Id="1000000001" PostTypeId="1"/>
        <row Id="1000000010" PostTypeId="2" ParentId="1000000001"/></posts>"#;
    let alone = import(posts);
    assert_eq!(alone.comments(), ["q1 a2 +7: Yes", "q1 a3 -2: No"]);
    assert!(alone.events.iter().all(|event| event.topic_id == "q1"));
    let beside = import_all(&[("Posts.xml", posts), ("Votes.xml", b"")], Options::default());
    assert_eq!(beside.comments(), ["q1 a2: Yes", "q1 a3: No"]);
    assert!(beside.notes.contains("import that too"));
}
