use std::collections::HashMap;

mod imports;

use super::*;
use crate::{
    event::{Kind, Outcome, Post},
    *,
};

type Event = (EventTime, Kind);

/// A store that hands out only the rows that are asked for, and counts them.
struct Tables {
    all: Loaded,
    rounds: usize,
    rows_loaded: usize,
    moved: Vec<Member>,
}

impl Tables {
    fn new() -> Self {
        let all = Loaded::new(Topic::unknown(TopicId::new("t").unwrap()), Time(0));
        Self { all, rounds: 0, rows_loaded: 0, moved: Vec::new() }
    }

    /// The positions of the rejected events.
    fn publish(&mut self, events: &[Event]) -> Vec<usize> {
        let events: Vec<_> = events.iter().map(|(at, kind)| (*at, kind)).collect();
        let mut loaded = Loaded::new(self.all.topic.clone(), Time(0));
        let folded = loop {
            match fold(&loaded, &Standings::default(), &Default::default(), &events) {
                Ok(folded) => break folded,
                Err(wants) => self.load(*wants, &mut loaded),
            }
        };
        self.rows_loaded += loaded.comments.len();
        if let Some(changes) = folded.changes {
            self.all.topic = changes.topic;
            self.moved.extend(changes.moved);
            self.all.comments.extend(changes.comments.into_iter().map(|c| (c.id.clone(), c)));
            self.all.votes.extend(changes.votes);
            self.all.reports.extend(changes.reports);
        }
        let is_rejected = |at: &usize| matches!(folded.outcomes[*at], Outcome::Rejected(_));
        (0..events.len()).filter(is_rejected).collect()
    }

    fn load(&mut self, wants: Wants, loaded: &mut Loaded) {
        self.rounds += 1;
        for (id, comment) in &self.all.comments {
            if wants.comments.contains(id)
                || wants.threads.contains(&comment.thread)
                || (comment.parent.is_none() && wants.roots.contains(&comment.thread))
            {
                loaded.comments.insert(id.clone(), comment.clone());
            }
        }
        let votes = self.all.votes.clone().into_iter();
        loaded.votes.extend(votes.filter(|(key, _)| wants.votes.contains(key)));
        let reports = self.all.reports.clone().into_iter();
        loaded.reports.extend(
            reports.filter(|(k, _)| wants.reports.contains(k) || wants.all_reports.contains(&k.0)),
        );
        assert!(loaded.sought.extend(wants), "the fold asked for nothing new");
    }

    fn comment(&self, number: usize) -> &Comment {
        &self.all.comments[&id(number)]
    }

    /// Recounts everything that the fold keeps up incrementally.
    fn check_counts(&self) {
        let comments = &self.all.comments;
        let ancestors = |comment: &Comment| -> Vec<&Comment> {
            let parent = |comment: &Comment| comment.parent.as_ref().map(|id| &comments[id]);
            std::iter::successors(parent(comment), |next| parent(next)).collect()
        };
        let count = |test: &dyn Fn(&Comment) -> bool| {
            comments.values().filter(|comment| test(comment)).count() as u32
        };
        let below = |a: &Comment, b: &Comment| ancestors(a).iter().any(|up| up.id == b.id);
        let listed = |a: &Comment| a.is_visible() || count(&|b| b.is_visible() && below(b, a)) > 0;

        let mut labels = HashMap::new();
        for c in comments.values() {
            let reply = |other: &Comment| other.parent.as_ref() == Some(&c.id);
            let top = c.parent.is_none();
            assert_eq!(c.is_listed(), listed(c));
            assert_eq!(c.replies, count(&|o| reply(o) && o.is_visible()));
            assert_eq!(c.listed_replies, count(&|o| reply(o) && listed(o)));
            assert_eq!(c.descendants, count(&|o| top && below(o, c)));
            assert_eq!(c.thread_replies, count(&|o| top && below(o, c) && o.is_visible()));
            let root = ancestors(c).pop().unwrap_or(c);
            assert_eq!(c.thread, root.thread);
            assert_eq!(labels.entry(c.thread).or_insert(&root.id), &&root.id);
            if !c.posted.has_happened() {
                let earliest = comments.values().filter(|o| reply(o)).map(|o| o.created).min();
                assert_eq!(c.created, earliest.unwrap_or(Time::NEVER));
            }
        }
        assert_eq!(self.all.topic.comment_count, count(&Comment::is_visible));
        assert_eq!(self.all.topic.listed, count(&|c| c.parent.is_none() && listed(c)));
    }

    /// The comments, without the numbers that depend on the order of arrival.
    fn facts(&self) -> HashMap<CommentId, Comment> {
        let plain = |c: &Comment| Comment {
            ordinal: Default::default(),
            version: Version::NONE,
            thread: 0,
            ..c.clone()
        };
        self.all.comments.iter().map(|(id, comment)| (id.clone(), plain(comment))).collect()
    }
}

fn id(number: usize) -> CommentId {
    CommentId::new(&format!("c{number}")).unwrap()
}

fn event(time: usize, kind: Kind) -> Event {
    (EventTime::new(Some(Time(time as i64)), Time::END), kind)
}

fn post(comment: usize, parent: Option<usize>) -> Kind {
    let text = format!("under {parent:?}");
    Kind::Comment(Post {
        backfill: false,
        top_level: false,
        guest: false,
        comment: id(comment),
        parent: parent.map(id),
        author: UserId::optional("ann").unwrap(),
        reading: Reading::of(&TopicId::new("t").unwrap(), &text, |_| Vec::new()),
        text,
        pending: false,
    })
}

fn set_status(comment: usize, status: Status) -> Kind {
    Kind::Status { comment: Some(id(comment)), status, actor: None, reason: String::new() }
}

/// Events with distinct times. Without `cycles`, a parent always has a lower number.
fn history(random: &mut fastrand::Rng, cycles: bool) -> Vec<Event> {
    let mut kind = || {
        let number = random.usize(..10);
        let (comment, user) = (id(number), UserId::new(&random.u8(..3).to_string()).unwrap());
        match random.u8(..12) {
            0..=4 => {
                let parent = if cycles { random.usize(..10) } else { random.usize(..=number) };
                let mut kind = post(number, Some(parent).filter(|parent| *parent != number));
                if let Kind::Comment(post) = &mut kind {
                    post.pending = random.u8(..4) == 0;
                }
                kind
            }
            5..=7 => set_status(number, Status::from_number(random.i64(1..=3)).unwrap()),
            8 => {
                let vote = Vote::from_value(random.i64(-1..=1)).unwrap();
                Kind::Vote { comment: Some(comment), user, vote }
            }
            9 | 10 => Kind::Report { comment, user, withdrawn: random.u8(..4) == 0 },
            _ => Kind::DismissReports { comment },
        }
    };
    (0..60).map(|time| event(time, kind())).collect()
}

#[test]
fn counts_equal_a_recount_after_every_batch() {
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut events = history(&mut random, true);
        random.shuffle(&mut events);
        let mut tables = Tables::new();
        for batch in events.chunks(random.usize(1..20)) {
            tables.publish(batch);
            tables.check_counts();
        }
    }
}

#[test]
fn any_order_of_arrival_with_repeats_gives_the_same_rows() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let events = history(&mut random, false);
        let mut in_order = Tables::new();
        assert_eq!(in_order.publish(&events), []);

        let mut shuffled = [&events[..], &events[20..]].concat();
        random.shuffle(&mut shuffled);
        let mut tables = Tables::new();
        for batch in shuffled.chunks(random.usize(1..20)) {
            assert_eq!(tables.publish(batch), []);
        }
        assert_eq!(tables.facts(), in_order.facts(), "seed {seed}");

        let version = tables.all.topic.version;
        tables.publish(&events);
        assert_eq!(tables.all.topic.version, version, "a replay changed something");
    }
}

#[test]
fn the_comment_that_closes_a_cycle_is_rejected_alone() {
    let mut tables = Tables::new();
    let kinds = [post(1, Some(2)), post(2, Some(3)), post(3, Some(1)), post(4, None)];
    assert_eq!(tables.publish(&kinds.map(|kind| event(1, kind))), [2]);
    assert!(tables.comment(3).is_placeholder());
    tables.check_counts();
}

#[test]
fn a_chain_that_arrives_from_the_bottom_loads_few_rows_each_time() {
    let mut tables = Tables::new();
    for number in (0..500_usize).rev() {
        tables.publish(&[event(number, post(number, number.checked_sub(1)))]);
    }
    assert_eq!(tables.comment(0).thread_replies, 499);
    assert!(tables.rows_loaded <= 2 * 500, "{} rows", tables.rows_loaded);
}

#[test]
fn a_long_chain_of_placeholders_goes_in_few_rounds() {
    let mut tables = Tables::new();
    let chain = (0..2000_usize).map(|number| event(1, post(number, number.checked_sub(1))));
    let deletions = (0..1999).map(|number| event(2, set_status(number, Status::Deleted)));
    tables.publish(&chain.chain(deletions).collect::<Vec<_>>());
    assert_eq!(tables.all.topic.listed, 1);

    tables.rounds = 0;
    tables.publish(&[event(3, set_status(1999, Status::Deleted))]);
    assert_eq!(tables.all.topic.listed, 0);
    assert!(tables.rounds < 10, "{} rounds", tables.rounds);
}

#[test]
fn only_a_comment_that_may_be_in_an_index_is_said_to_move() {
    let mut tables = Tables::new();
    tables.publish(&[event(5, Kind::Pin { comment: id(1), pinned: true })]);
    tables.publish(&[event(5, post(1, Some(0)))]);
    assert_eq!(tables.moved, []);
    let placeholder = tables.comment(0).member();
    tables.publish(&[event(4, post(0, None))]);
    assert_eq!(
        (tables.moved, tables.all.topic.reshaped_version),
        (vec![placeholder], Version::NONE)
    );
}

#[test]
fn reading_a_text_again_is_no_edit_and_never_undoes_one() {
    let feature = |source, basis| StoredFeature { source, basis, value: 1.0 };
    let read = |text| Reading::of(&TopicId::new("t").unwrap(), text, |_| vec![feature(1, 0)]);
    // As an older version measured it.
    let old_post = |text: &'static str| {
        let Kind::Comment(post) = post(0, None) else { unreachable!() };
        let fingerprint = TextFingerprint(text.len() as i64);
        let measured = Text { hash: TextHash::of(text), fingerprint, ..Text::default() };
        let features = vec![feature(2, 0), feature(3, 9)];
        let reading = Reading { measured, features, ..Reading::default() };
        Kind::Comment(Post { text: text.into(), reading, ..post })
    };
    let reread = |text| event(9, Kind::Reread { comment: id(0), reading: read(text) });
    let (first, second) = ("The very first text", "A later and longer text than that");
    let mut tables = Tables::new();
    tables.publish(&[event(1, old_post(first)), event(2, old_post(second))]);

    let before = tables.comment(0).clone();
    tables.publish(&[reread(first)]);
    assert!(tables.comment(0).text == before.text && tables.comment(0).version > before.version);

    tables.publish(&[reread(second)]);
    assert_eq!(tables.comment(0).text.value, read(second).measured);
    assert_eq!(tables.comment(0).features.0, [feature(3, 9), feature(1, 0)]);

    let Kind::Comment(post) = old_post(second) else { unreachable!() };
    tables.publish(&[event(3, Kind::Comment(Post { reading: read(second), ..post }))]);
    assert_eq!(tables.comment(0).written(), Time(2));
}
