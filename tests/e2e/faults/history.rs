//! Makes up events, and remembers them for the model.

use std::{cell::RefCell, collections::BTreeMap, ops::Range};

use fastrand::Rng;

use crate::{harness::*, histories::random_event};

/// Longer than the head of a list. Nothing in it calls for a resort, which would hide a wrong index.
pub const BUSY: &str = "busy";
/// Replies, pins, bans, and all else that the model knows.
pub const TANGLED: &str = "tangled";

/// The comments of [`BUSY`] that are visible throughout. The rest come and go.
pub const LASTING: Range<u32> = 0..250;
const COMMENTS: u32 = 280;

/// Boards whose scores are plain counts of [`BUSY`]'s events.
pub const BOARDS: &str = "
    [boards.read]
    of = 'topics'
    score = 'views'
    only_if = 'views > 0'

    [boards.sharers]
    of = 'users'

    [rules.share]
    points = '1'";

#[derive(Default)]
pub struct History(RefCell<Vec<v1::Event>>);

impl History {
    pub fn opening(&self) -> Vec<v1::Event> {
        let posts = (0..COMMENTS).map(|n| post(&format!("c{n}")).saying(&format!("comment {n}")));
        posts.map(|post| self.record(post, BUSY)).collect()
    }

    pub fn next(&self, random: &mut Rng) -> v1::Event {
        let id = &format!("c{}", random.u32(..COMMENTS));
        let event = match random.u32(..12) {
            0..2 => return self.record(random_event(random, 30, 0), TANGLED),
            2..6 => vote(id, &format!("voter {}", random.u32(..500)), random.i32(-1..=1)),
            // Only its id keeps an exposure from counting twice.
            6..9 => exposure("", &[id]),
            9 => view("", "", 10.0),
            10 => award(&format!("voter {}", random.u32(..10)), "share", |award| {
                (award.source_id, award.revoked) = (random.u8(..20).to_string(), random.bool());
            }),
            _ => status(
                &format!("c{}", random.u32(LASTING.end..COMMENTS)),
                if random.bool() { v1::Status::Visible } else { v1::Status::Deleted },
            ),
        };
        self.record(event, BUSY)
    }

    pub fn of(&self, topic: &str) -> Vec<v1::Event> {
        self.0.borrow().iter().filter(|event| event.topic_id == topic).cloned().collect()
    }

    /// The scores of each of [`BOARDS`], by member.
    pub fn boards(&self) -> [(&'static str, BTreeMap<String, f64>); 2] {
        let (mut read, mut shares, mut sharers) =
            (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        for event in self.of(BUSY) {
            match event.kind.unwrap() {
                v1::event::Kind::View(_) => *read.entry(event.topic_id).or_default() += 1.0,
                v1::event::Kind::Award(share) => {
                    shares.insert((share.user_id, share.source_id), !share.revoked);
                }
                _ => {}
            }
        }
        for ((user, _), _) in shares.into_iter().filter(|(_, stands)| *stands) {
            *sharers.entry(user).or_default() += 1.0;
        }
        [("read", read), ("sharers", sharers)]
    }

    /// Gives it an id and a time of its own.
    fn record(&self, event: v1::Event, topic: &str) -> v1::Event {
        let mut events = self.0.borrow_mut();
        let number = events.len() as i64 + 1;
        let event = event.in_topic(topic).with_id(&number.to_string()).at(number);
        events.push(event.clone());
        event
    }
}
