//! What a second import may correct, and what it must leave.

use super::*;

/// A row of an export that has every column.
fn row(time: usize, comment: usize, parent: Option<usize>, author: &str) -> Event {
    let Kind::Comment(post) = post(comment, parent) else { unreachable!() };
    let (top_level, guest) = (parent.is_none(), author.is_empty());
    let author = UserId::optional(author).unwrap();
    event(time, Kind::Comment(Post { backfill: true, top_level, guest, author, ..post }))
}

/// Parents from 12 on are in no file.
fn export(random: &mut fastrand::Rng) -> Vec<Event> {
    let rows = (0..12).map(|number| {
        let parents = [None, Some(random.usize(12..14)), Some(random.usize(..=number))];
        let parent = parents[random.usize(..3)].filter(|parent| *parent != number);
        row(random.usize(1..100), number, parent, ["", "ann", "bo"][random.usize(..3)])
    });
    rows.collect()
}

#[test]
fn a_corrected_export_gives_the_tree_that_it_would_have_given_at_first() {
    let listed = |tables: &Tables| -> HashMap<_, _> {
        let comments = tables.all.comments.values().filter(|comment| comment.is_listed());
        let facts = |c: &Comment| (c.parent.clone(), c.author.clone(), c.created, c.text);
        comments.map(|comment| (comment.id.clone(), facts(comment))).collect()
    };
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (wrong, right) = (export(&mut random), export(&mut random));
        let (mut direct, mut mended) = (Tables::new(), Tables::new());
        direct.publish(&right);
        for batch in [wrong, right.clone()].concat().chunks(random.usize(1..30)) {
            assert_eq!(mended.publish(batch), []);
            mended.check_counts();
        }
        assert_eq!(listed(&mended), listed(&direct), "seed {seed}");

        let version = mended.all.topic.version;
        mended.publish(&right);
        assert_eq!(mended.all.topic.version, version, "a second import changed something");
    }
}

#[test]
fn an_import_does_not_correct_what_was_posted_live() {
    for live_first in [true, false] {
        let mut events = [event(5, post(1, Some(0))), row(5, 1, Some(0), "ann")];
        events.rotate_left(usize::from(!live_first));
        let mut tables = Tables::new();
        tables.publish(&events);
        tables.publish(&[row(5, 1, None, ""), row(9, 1, None, "")]);
        let comment = tables.comment(1);
        assert_eq!((&comment.parent, comment.created), (&Some(id(0)), Time(5)));
        assert_eq!(UserId::or_empty(&comment.author), "ann");
    }
}

#[test]
fn a_live_edit_keeps_its_text_through_a_correction_that_is_dated_later() {
    let mut tables = Tables::new();
    tables.publish(&[row(5, 1, Some(0), "ann"), event(7, post(1, Some(2)))]);
    let edited = tables.comment(1).text;
    tables.publish(&[row(9, 1, None, "ann")]);
    let comment = tables.comment(1);
    assert_eq!((comment.text, &comment.parent, comment.created), (edited, &None, Time(9)));
}

#[test]
fn an_export_with_a_later_time_does_not_replace_a_live_text() {
    let mut tables = Tables::new();
    tables.publish(&[event(5, post(1, Some(0)))]);
    let live = tables.comment(1).text;
    tables.publish(&[row(9, 1, None, "ann")]);
    assert_eq!((tables.comment(1).text, tables.comment(1).edited_at()), (live, Time::NEVER));
}

#[test]
fn a_tally_of_one_count_leaves_the_other() {
    let tally = |likes, dislikes| event(1, Kind::Tally { comment: Some(id(0)), likes, dislikes });
    let mut tables = Tables::new();
    tables.publish(&[tally(Some(1), Some(2)), tally(Some(7), None)]);
    assert_eq!(tables.comment(0).votes.tally.value, Tally { likes: 7, dislikes: 2 });
}
