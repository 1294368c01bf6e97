//! Running totals against a ledger that sees all the actions in order of time.

use std::collections::BTreeMap;

use fastrand::Rng;
use upthread_domain::{CommentId, Time, TopicId, board::Channel, calendar::Unit};
use upthread_policy::{Policy, PolicyFiles};

use super::*;
use crate::{ActionKey, Total};

const HOUR: i64 = 3_600_000_000_000;
/// A Monday's midnight.
const START: i64 = 4 * 24 * HOUR;

/// By channel and hour, the points and the time of the last that were paid.
type Lists = BTreeMap<(Channel, i64), Total>;

struct Week {
    boards: std::sync::Arc<Boards>,
    user: UserId,
    actions: Vec<Action>,
    running: Running,
    lists: Lists,
}

fn count(lists: &mut Lists, earning: &Earning<'_>, score: f64) {
    let total = lists.entry((earning.channel.clone(), earning.at.0 / HOUR)).or_default();
    total.add(Total { score, at: earning.at }, None);
}

impl Week {
    fn new(caps: &str) -> Self {
        let text = format!("[boards.b]\nof = 'users'\n[rules.like_received]\npoints = 2\n{caps}");
        let files = [
            ("boards.toml", text.as_str()),
            ("strategies/s.toml", "score = 1"),
            ("traffic.toml", "default = 's'"),
        ];
        let files: PolicyFiles =
            files.map(|(path, text)| (path.into(), text.into())).into_iter().collect();
        let boards = Policy::compile(&files, &[]).unwrap().boards().unwrap().clone();
        let (user, running) = (UserId::new("u").unwrap(), Running::new(&boards));
        Self { boards, user, actions: Vec::new(), running, lists: Lists::new() }
    }

    fn like(&self, at: i64, worth: f64, channel: &str) -> Action {
        let (topic, comment) = (TopicId::new("t").unwrap(), CommentId::new("c").unwrap());
        let voter = UserId::new(&format!("{}", (self.actions.len() * 7919) % 10_007)).unwrap();
        let key = ActionKey::votes(&topic, Some(&comment), &voter).next().unwrap();
        Action {
            at: Time(START + at),
            receiver: Some(self.user.clone()),
            channel: channel.into(),
            eligibility: Eligibility::Eligible,
            worth: [0.0, worth],
            ..Action::unknown(key)
        }
    }

    fn in_order(&self) -> (Running, Lists) {
        let mut actions = Vec::from_iter(&self.actions);
        actions.sort_by_key(|action| (action.at, &action.key));
        let week = self.boards.calendar.period(Unit::Week, Time(START));
        let ledger = Ledger { boards: &self.boards, user: &self.user, week: &week };
        let (mut running, mut lists) = (Running::new(&self.boards), Lists::new());
        let mut meters = HashMap::default();
        for action in actions {
            let line = ledger.line(action, &Partners::default(), &mut meters).unwrap();
            let earning = Earning::of(action, &line);
            running.record(&earning, line.points, &self.boards);
            if line.points != 0.0 {
                count(&mut lists, &earning, line.points);
            }
        }
        (running, lists)
    }

    /// Puts the action at `place`, and returns whether the running totals could take that in.
    fn change(&mut self, place: usize, new: Action) -> bool {
        let postings = Posting::between(self.actions.get(place), Some(&new), &self.boards);
        self.actions.splice(place..self.actions.len().min(place + 1), [new]);
        let effects = Vec::from_iter(postings.into_iter().map(|one| (one.at, one.effect)));
        let Some(paid) = self.running.post(&effects, &self.boards) else {
            (self.running, self.lists) = self.in_order();
            return false;
        };
        paid.iter().for_each(|(earning, points)| count(&mut self.lists, earning, *points));
        true
    }

    fn undo(&mut self, place: usize) -> bool {
        let undone = Action { eligibility: Eligibility::Undone, ..self.actions[place].clone() };
        self.change(place, undone)
    }
}

#[test]
fn running_totals_equal_the_ledgers_in_any_order() {
    let (mut random, mut taken) = (Rng::with_seed(5), 0);
    for _ in 0..400 {
        let caps =
            [("hourly", 5), ("daily", 9), ("weekly", 20)].map(|(unit, cap)| match random.bool() {
                true => format!("{unit}_cap = {cap}\n"),
                false => String::new(),
            });
        let (mut week, lowest) = (Week::new(&caps.concat()), [1, 1, -20][random.usize(..3)]);
        let (channels, jitter) = (random.usize(1..3), random.i64(1..200));
        for step in 0..60 {
            let is_taken = if step > 0 && random.u32(..6) == 0 {
                week.undo(random.usize(..week.actions.len()))
            } else {
                let at = (step + random.i64(0..jitter)) / 2 * HOUR * 3 / 4;
                let worth = f64::from(random.i32(lowest..40)) / 10.0;
                let like = week.like(at, worth, ["", "news"][random.usize(..channels)]);
                week.change(week.actions.len(), like)
            };
            taken += u32::from(is_taken);
            let (running, lists) = week.in_order();
            assert_eq!(week.lists, lists, "{caps:?}");
            let [ours, theirs] = [&week.running, &running].map(Running::earnings);
            assert_eq!(ours, theirs, "{caps:?}");
        }
    }
    assert!(taken > 12_000, "{taken}");
}

#[test]
fn past_a_cap_late_likes_and_undos_need_no_other_action() {
    let mut week = Week::new("daily_cap = 10");
    for at in [3, 1, 2, 5, 4, 900, 700, 5, 800, 30 * HOUR] {
        assert!(week.change(week.actions.len(), week.like(at, 2.0, "")), "{at}");
    }
    assert!(week.undo(6));
    assert_eq!(week.running.earnings().points, 12.0);
    assert!(!week.undo(0), "another like is paid in its place");
    assert!(!week.change(week.actions.len(), week.like(0, 2.0, "")), "it takes another's place");
}
