//! Several workers share the boards.

use fastrand::Rng;

use super::*;

on_both!(
    workers_share_the_partitions_and_take_over_a_dead_ones,
    lists_equal_the_ledgers_under_rings_holds_and_caps,
);

/// Two more workers, beside a site's own.
pub struct Crew([Process; 2]);

impl Crew {
    pub async fn join(site: &Site) -> Self {
        Self([site.process("boards").await, site.process("boards").await])
    }

    pub fn all<'a>(&'a self, site: &'a Site) -> [&'a Process; 3] {
        [&site.server, &self.0[0], &self.0[1]]
    }

    pub fn any<'a>(&'a self, site: &'a Site, random: &mut Rng) -> &'a Process {
        self.all(site)[random.usize(..3)]
    }

    /// Replaces one of the three. On PostgreSQL it is killed inside a commit.
    pub async fn publish_and_kill(
        &mut self,
        site: &mut Site,
        events: &[v1::Event],
        random: &mut Rng,
    ) {
        let stall = site.stall_commits().await;
        site.publish(events.to_vec()).await;
        if let Some(stall) = &stall {
            stall.catch(site, 3).await;
        }
        let victim = self.0.get_mut(random.usize(..3));
        let Some(victim) = victim else {
            site.server.kill().await;
            drop(stall);
            return site.restart().await;
        };
        victim.kill().await;
        drop(stall);
        *victim = site.process("boards").await;
    }
}

async fn workers_share_the_partitions_and_take_over_a_dead_ones(site: Site) {
    site.set_boards(PLAIN).await;
    let (mut crew, mut rounds) = (Crew::join(&site).await, 0);
    let mut shares_come_to = async |workers: &[&Process], expected: &[f64]| {
        eventually(&format!("shares of {expected:?}"), async || {
            rounds += 1;
            site.publish((0..40).map(|n| win(&format!("u{n:02}"), &rounds.to_string(), 1.0))).await;
            let mut shares = Vec::new();
            for worker in workers {
                shares.push(worker.metric("upthread_board_partitions").await);
            }
            shares.sort_by(f64::total_cmp);
            shares == expected
        })
        .await;
    };
    shares_come_to(&crew.all(&site), &[5.0, 5.0, 6.0]).await;
    crew.0[1].kill().await;
    shares_come_to(&crew.all(&site)[..2], &[8.0, 8.0]).await;
    let expected = Vec::from_iter((0..40).map(|n| (format!("u{n:02}"), f64::from(rounds))));
    crew.0[0].shows("all", &expected).await;
}

/// A ledger is worked out from the actions on each call, and so checks the running totals.
async fn lists_equal_the_ledgers_under_rings_holds_and_caps(mut site: Site) {
    site.set_boards(
        "boards.all = { of = 'users' }
         rules.like = { points = 0.5, hourly_cap = 4 }
         rules.like_received = { points = '2 + signal.bonus', daily_cap = 9, weekly_cap = 22 }
         [fair_play]
         ring = { likes = 3, accounts = 3, share = 0.5 }
         accounts_per_device = 4",
    )
    .await;
    let seed = std::env::var("UPTHREAD_BOARD_SEED").map_or(11, |seed| seed.parse().unwrap());
    let (mut random, mut crew) = (Rng::with_seed(seed), Crew::join(&site).await);
    let (start, topic) = (time("2026-03-02T00:00Z"), |comment: u32| format!("t{}", comment % 7));
    site.publish(
        (0..7).map(|t| channel(["news", "art"][t as usize % 2]).in_topic(&topic(t)).at(1)),
    )
    .await;
    let posts =
        (0..120).map(|n| post(&format!("c{n}")).by(&format!("u{}", n % 12)).in_topic(&topic(n)));
    site.publish(posts.map(|post| post.at(start))).await;
    site.settle_scans().await;

    let mut reasons = std::collections::BTreeSet::new();
    for round in 0..24 {
        let events = Vec::from_iter((0..25).map(|_| {
            let voter = random.u32(..12);
            // Each user has a favourite, who returns the favour.
            let author = if random.u32(..12) < voter { voter ^ 1 } else { random.u32(..12) };
            let (comment, voter) = (author + 12 * random.u32(..10), format!("u{voter}"));
            let id = format!("c{comment}");
            let event = match random.u32(..30) {
                0 => signal(&id, "bonus", random.i32(-3..3).into()),
                1 => like(&id, &voter).via("shared", ""),
                2..7 => vote(&id, &voter, 0),
                _ => like(&id, &voter),
            };
            event.in_topic(&topic(comment)).at(start + (round * 3 + random.i64(0..5)) * HOUR)
        }));
        match round % 12 {
            5 => crew.publish_and_kill(&mut site, &events, &mut random).await,
            _ => site.publish(events).await,
        }
        tokio::time::sleep(std::time::Duration::from_millis(random.u64(..120))).await;
        if round % 8 != 7 {
            continue;
        }
        site.settle().await;
        for channel in ["", "news"] {
            let listed = crew.any(&site, &mut random).board(&format!("all//{channel}")).await;
            for user in (0..12).map(|n| format!("u{n}")) {
                let request = v1::GetLedgerRequest {
                    user_id: user.clone(),
                    board: "all".into(),
                    channel: channel.into(),
                    page_size: 500,
                    ..Default::default()
                };
                let ledger = site.ledgers().get_ledger(request).await.unwrap().into_inner();
                reasons.extend(ledger.lines.iter().flat_map(|line| line.reasons()));
                let score =
                    listed.iter().find(|(id, _)| *id == user).map_or(0.0, |(_, score)| *score);
                assert_eq!(score, ledger.points, "{user} in {channel:?} after round {round}");
            }
        }
    }
    use v1::ledger_line::Reason::*;
    assert!(
        [Ring, SharedDevice, DailyCap, Undone].iter().all(|one| reasons.contains(one)),
        "{reasons:?}"
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_worker_that_freezes_in_a_commit_loses_its_locks_and_counts_nothing_twice() {
    let site = Site::start(SetUp::Production).await;
    site.set_boards(PLAIN).await;
    let (crew, stall) = (Crew::join(&site).await, site.stall_commits().await.unwrap());
    let wins = |source| (0..40).map(move |n| win(&format!("u{n:02}"), source, 1.0).at(1));
    let all_have = |points| Vec::from_iter((0..40).map(|n| (format!("u{n:02}"), points)));
    site.publish(wins("before")).await;
    stall.catch(&site, 3).await;
    crew.0[0].signal("STOP").await;
    drop(stall);
    site.publish(wins("during")).await;
    site.server.shows("all", &all_have(2.0)).await;

    crew.0[0].signal("CONT").await;
    site.publish(wins("after")).await;
    site.settle().await;
    assert_eq!(site.server.board("all").await, all_have(3.0));
}
