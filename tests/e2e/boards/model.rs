//! Random histories, sent in a random order to three workers that are killed, against the plainest
//! way to work the boards out.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::{workers::Crew, *};

on_both!(shuffled_and_repeated_events_give_the_naive_models_boards);

const DAY: i64 = 24 * HOUR;

/// Each rule's points, and its hourly, daily and weekly caps.
const RULES: [(&str, i64, [i64; 3]); 5] = [
    ("comment", 3, [7, 999, 999]),
    ("comment_received", 1, [999, 999, 2]),
    ("like", 1, [999, 3, 999]),
    ("like_received", 2, [5, 9, 20]),
    ("win", 4, [999, 999, 999]),
];

#[derive(Default)]
struct Model {
    /// By id: the author, parent, time and whether it is deleted.
    comments: BTreeMap<usize, (usize, Option<usize>, i64, bool)>,
    /// By user and comment or source: when it was first done, and whether it stands.
    likes: BTreeMap<(usize, usize), (i64, bool)>,
    wins: BTreeMap<(usize, usize), (i64, bool)>,
    banned: BTreeSet<usize>,
    views: Vec<(usize, usize, i64)>,
}

/// A thread is in one topic, which its comments' numbers tell.
fn topic(comment: usize) -> String {
    format!("t{}", comment % 3)
}

impl Model {
    fn step(&mut self, random: &mut Rng, at: i64) -> v1::Event {
        let (user, target, yes) =
            (random.usize(..8), random.usize(..self.comments.len().max(1)), random.u32(..4) > 0);
        let (name, id) = (format!("u{user}"), format!("c{target}"));
        let set = |facts: &mut BTreeMap<_, (i64, bool)>| match facts.get_mut(&(user, target)) {
            Some(fact) => fact.1 = yes,
            None => facts.extend(yes.then_some(((user, target), (at, true)))),
        };
        match if self.comments.is_empty() { 0 } else { random.u32(..40) } {
            0..6 => {
                let new = self.comments.len();
                let parent = Some(target).filter(|parent| *parent < new && parent % 3 == new % 3);
                self.comments.insert(new, (user, parent, at, false));
                reply(&format!("c{new}"), if parent.is_some() { &id } else { "" })
                    .by(&name)
                    .in_topic(&topic(new))
            }
            6..28 => {
                set(&mut self.likes);
                vote(&id, &name, if yes { 1 } else { -1 }).in_topic(&topic(target))
            }
            28..31 => {
                self.comments.get_mut(&target).unwrap().3 = !yes;
                status(&id, if yes { v1::Status::Visible } else { v1::Status::Deleted })
                    .in_topic(&topic(target))
            }
            31..34 => {
                set(&mut self.wins);
                award(&name, "win", |award| (award.source_id, award.revoked) = (id, !yes))
                    .in_topic("")
            }
            34 => {
                _ = if yes { self.banned.remove(&user) } else { self.banned.insert(user) };
                standing(&name, if yes { Standing::Active } else { Standing::Banned })
            }
            _ => {
                // In a day's first hour, so that a user's views are repeats if they share a day.
                let at = at / DAY * DAY + at % HOUR;
                self.views.push((target % 3, user, at));
                return view(&name, "", 9.0).in_topic(&topic(target)).at(at);
            }
        }
        .at(at)
    }

    fn visible_author(&self, comment: usize) -> Option<usize> {
        let (author, _, _, is_deleted) = self.comments[&comment];
        Some(author).filter(|author| !is_deleted && !self.banned.contains(author))
    }

    /// Each time, user and rule.
    fn actions(&self) -> Vec<(i64, usize, &str)> {
        let mut actions = Vec::new();
        for (&id, &(author, parent, at, _)) in &self.comments {
            if self.visible_author(id).is_some()
                && parent.is_none_or(|parent| self.comments[&parent].0 != author)
            {
                actions.push((at, author, "comment"));
                actions.extend(
                    parent
                        .and_then(|parent| self.visible_author(parent))
                        .map(|answered| (at, answered, "comment_received")),
                );
            }
        }
        for (&(user, comment), &(at, stands)) in &self.likes {
            if let Some(author) = self
                .visible_author(comment)
                .filter(|author| stands && *author != user && !self.banned.contains(&user))
            {
                actions.extend([(at, user, "like"), (at, author, "like_received")]);
            }
        }
        actions.extend(
            self.wins
                .iter()
                .filter(|(_, (_, stands))| *stands)
                .map(|((user, _), (at, _))| (*at, *user, "win")),
        );
        actions.sort();
        actions
    }

    /// `monday` is a midnight in the boards' zone.
    fn leaders(&self, monday: i64, times: std::ops::Range<i64>) -> Vec<(String, f64)> {
        let (mut paid, mut totals) =
            (Vec::<(i64, usize, &str, i64)>::new(), BTreeMap::<_, (i64, i64)>::new());
        for (at, user, rule) in self.actions() {
            let (_, worth, caps) = RULES.iter().find(|known| known.0 == rule).unwrap();
            let room = |(cap, length): (&i64, i64)| {
                let same = paid.iter().filter(|one| {
                    (one.1, one.2) == (user, rule)
                        && (one.0 - monday) / length == (at - monday) / length
                });
                cap - same.map(|one| one.3).sum::<i64>()
            };
            let points = caps.iter().zip([HOUR, DAY, 7 * DAY]).map(room).fold(*worth, i64::min);
            paid.push((at, user, rule, points));
            if points > 0 && times.contains(&at) && !self.banned.contains(&user) {
                let total = totals.entry(user).or_default();
                *total = (total.0 - points, at);
            }
        }
        let order = BTreeSet::from_iter(totals.into_iter().map(|(user, total)| (total, user)));
        order
            .into_iter()
            .map(|((negated, _), user)| (format!("u{user}"), -negated as f64))
            .collect()
    }

    fn hot(&self, times: std::ops::Range<i64>) -> Vec<(String, f64)> {
        let score = |t: usize| {
            let views = BTreeSet::from_iter(
                self.views
                    .iter()
                    .filter(|view| view.0 == t && times.contains(&view.2))
                    .filter(|view| !self.banned.contains(&view.1))
                    .map(|view| (view.1, view.2 / DAY)),
            );
            let comments = self.comments.iter().filter(|(id, comment)| {
                *id % 3 == t && times.contains(&comment.2) && self.visible_author(**id).is_some()
            });
            let visitors = BTreeSet::from_iter(views.iter().map(|view| view.0));
            (views.len() + 100 * visitors.len() + 1000 * comments.count()) as f64
        };
        let mut topics =
            Vec::from_iter((0..3).map(|t| (topic(t), score(t))).filter(|(_, score)| *score > 0.0));
        topics.sort_by(|a, b| b.1.total_cmp(&a.1));
        topics
    }
}

async fn shuffled_and_repeated_events_give_the_naive_models_boards(mut site: Site) {
    let mut text = "time_zone = 'Asia/Kolkata'\n[boards.hot]\nof = 'topics'\nperiod = 'week'\nscore = 'views + 100 * visitors + 1000 * comments'\n".to_owned();
    text.extend(
        ["day", "week", "all"]
            .map(|period| format!("[boards.{period}]\nof = 'users'\nperiod = '{period}'\n")),
    );
    text.extend(RULES.map(|(rule, points, [h, d, w])| format!("[rules.{rule}]\npoints = {points}\nhourly_cap = {h}\ndaily_cap = {d}\nweekly_cap = {w}\n")));
    site.set_boards(&text).await;
    site.publish((0..3).map(|t| titled(&topic(t), "").at(t as i64))).await;

    let seed = std::env::var("UPTHREAD_BOARD_SEED").map_or(7, |seed| seed.parse().unwrap());
    let (mut model, mut random, monday) =
        (Model::default(), Rng::with_seed(seed), time("2026-03-02T00:00+05:30"));
    let (mut at, mut crew) = (monday, Crew::join(&site).await);
    for _ in 0..3 {
        let mut events = Vec::new();
        for _ in 0..300 {
            at += if random.u32(..30) == 0 { random.i64(1..DAY) } else { random.i64(1..200) };
            events.extend(std::iter::repeat_n(model.step(&mut random, at), 1 + random.usize(..2)));
        }
        random.shuffle(&mut events);
        for (number, part) in events.chunks(40).enumerate() {
            match number {
                3 | 8 => crew.publish_and_kill(&mut site, part, &mut random).await,
                _ => site.publish(part.to_vec()).await,
            }
            if number == 5 {
                site.lose_indexes().await;
            }
            // So that there are indexes to catch up.
            crew.any(&site, &mut random).board("all").await;
            tokio::time::sleep(std::time::Duration::from_millis(random.u64(..80))).await;
        }

        site.settle().await;
        for server in crew.all(&site) {
            server.shows("all", &model.leaders(monday, 0..i64::MAX)).await;
        }
        for day in 0..=(at - monday) / DAY {
            let (start, date) =
                (monday + day * DAY, jiff::civil::date(2026, 3, 2) + jiff::Span::new().days(day));
            site.server
                .shows(&format!("day/{date}"), &model.leaders(monday, start..start + DAY))
                .await;
            if day % 7 == 0 {
                site.server
                    .shows(
                        &format!("week/2026-W{}", 10 + day / 7),
                        &model.leaders(monday, start..start + 7 * DAY),
                    )
                    .await;
                site.server
                    .shows(
                        &format!("hot/2026-W{}", 10 + day / 7),
                        &model.hot(start..start + 7 * DAY),
                    )
                    .await;
            }
        }
    }
    assert!(model.leaders(monday, 0..i64::MAX).len() >= 4);
}
