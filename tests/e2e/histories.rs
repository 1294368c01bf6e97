//! Seeded random histories, delivered out of order and with repeats, against the naive model.

use std::{collections::BTreeMap, time::Duration};

use fastrand::Rng;

use crate::{
    harness::*,
    model::{FORMULA, Model},
};

on_both!(any_history_in_any_order_serves_what_the_model_does);

const USERS: u32 = 5;

/// A reply's number is above its parent's, so that no order of arrival closes a cycle. Users are
/// named after the seed, since their standing holds in every topic.
pub fn random_event(random: &mut Rng, comments: u32, seed: usize) -> v1::Event {
    let (number, voter) = (random.u32(..comments), random.u32(..USERS));
    let name = |user: u32| format!("u{}-{seed}", user % USERS);
    let (id, user) = (&format!("c{number}"), &name(voter));
    match random.u32(..24) {
        0..8 => {
            let is_reply = number > 0 && random.u32(..comments) < 25;
            let parent =
                if is_reply { format!("c{}", random.u32(..number)) } else { String::new() };
            let post =
                reply(id, &parent).by(&name(number)).saying(&format!("text {}", random.u32(5..15)));
            if random.u32(..10) == 0 { post.pending() } else { post }
        }
        8..12 => vote(id, user, random.i32(-1..=1)),
        12 => tally(id, random.u32(..5), random.u32(..3)),
        13..16 => status(
            id,
            random.choice([v1::Status::Visible, v1::Status::Pending, v1::Status::Deleted]).unwrap(),
        ),
        16 => pin(id, random.u32(..3) == 0),
        17 if random.u32(..4) == 0 => report(id, "", true),
        17 => report(id, user, random.u32(..3) == 0),
        18 if random.u32(..comments) < 8 => topic_signal("weight", random.i32(-2..3).into()),
        19 if voter == 0 => purge(id),
        20 if random.u32(..comments) < 8 => match random.u32(..8) {
            0 if voter == 0 => standing(user, Standing::Erased),
            ..3 => standing(user, Standing::Banned),
            _ => standing(user, Standing::Active),
        },
        21 if random.u32(..comments) < 8 => user_signal(user, "karma", random.i32(-2..3).into()),
        22 => relation(user, Tie::Block, &name(voter + random.u32(1..USERS)), random.bool()),
        23 => exposure(&random.u64(..).to_string(), &[id]),
        _ => signal(id, "s", random.i32(-3..4).into()),
    }
}

async fn any_history_in_any_order_serves_what_the_model_does(mut site: Site) {
    site.set_score("all", FORMULA).await;
    for (seed, comments) in [8, 8, 15, 15, 30, 30, 40, 400].into_iter().enumerate() {
        let (mut random, topic_id) = (Rng::with_seed(seed as u64), format!("seed {seed}"));
        let times = 1..=i64::from(comments) * 8;
        let mut events: Vec<_> = times
            .map(|time| random_event(&mut random, comments, seed).at(time).in_topic(&topic_id))
            .collect();
        events.extend(random.choose_multiple(events.clone(), comments as usize));
        random.shuffle(&mut events);

        let (mut sent, mut fans_out) = (0, false);
        while sent < events.len() {
            let end = events.len().min(sent + random.usize(1..comments as usize * 2));
            site.publish(events[sent..end].to_vec()).await;
            fans_out |= events[sent..end]
                .iter()
                .any(|event| matches!(event.kind, Some(v1::event::Kind::User(_))));
            let mut kinds = events[sent..end].iter().map(|event| &event.kind);
            if kinds.any(|kind| matches!(kind, Some(v1::event::Kind::Exposure(_)))) {
                site.counts_are_merged().await;
            }
            sent = end;
            if random.u32(..25) == 0 {
                site.lose_indexes().await;
            }

            let viewer = if random.u32(..4) == 0 {
                String::new()
            } else {
                format!("u{}-{seed}", random.u32(..USERS))
            };
            let page_size = random.i32(1..=comments as i32);
            let top =
                Request { topic_id: topic_id.clone(), page_size, ..request_for(&viewer, "all") };
            let model = Model::of(&events[..sent]).seen_by(&viewer);
            // Only what fans out from a user's row may take a moment.
            let patience = if fans_out { 300 } else { 0 };
            let mut difference = first_difference(&site, &model, &top).await;
            for _ in 0..patience {
                if difference.is_some() {
                    tokio::time::sleep(Duration::from_millis(50)).await;
                    difference = first_difference(&site, &model, &top).await;
                }
            }
            assert_eq!(difference, None, "{topic_id}, after {sent} events, for {viewer:?}");
        }
    }
    site.verify().await;
}

/// The first entry of the whole tree that is not as expected, as it is served and then as it should be.
pub async fn first_difference(
    site: &Site,
    model: &Model,
    top: &Request,
) -> Option<[Option<v1::RankedComment>; 2]> {
    let (mut parents, mut listed) = (vec![String::new()], BTreeMap::new());
    while let Some(parent_id) = parents.pop() {
        let expected = model.list(&parent_id);
        parents.extend(
            expected.iter().map(|c| c.comment_id.clone()).filter(|id| model.visible_under(id) > 0),
        );
        let mut served = site.walk(Request { parent_id, ..top.clone() }).await;
        for entry in &mut served {
            let has_token = !std::mem::take(&mut entry.replies_page_token).is_empty();
            if !has_token && model.visible_under(&entry.comment_id) > 0 {
                return Some([Some(entry.clone()), None]);
            }
        }
        if served != expected {
            let at = served.iter().zip(&expected).take_while(|(a, b)| a == b).count();
            return Some([served.get(at).cloned(), expected.get(at).cloned()]);
        }
        listed.extend(expected.into_iter().map(|entry| (entry.comment_id.clone(), entry)));
    }
    first_difference_by_id(site, model, top, &listed).await
}

/// Asks for every comment by its id, which must give what the lists hold and no more.
async fn first_difference_by_id(
    site: &Site,
    model: &Model,
    top: &Request,
    listed: &BTreeMap<String, v1::RankedComment>,
) -> Option<[Option<v1::RankedComment>; 2]> {
    for ids in model.comment_ids().chunks(200) {
        let request = v1::GetCommentsRequest {
            topic_id: top.topic_id.clone(),
            comment_ids: ids.to_vec(),
            viewer_id: top.viewer_id.clone(),
            include_text: top.include_text,
            strategy: top.strategy.clone(),
            ..Default::default()
        };
        let found = site.get_comments(request).await.comments;
        for id in ids {
            let served = found.iter().find(|entry| entry.comment_id == *id).cloned();
            let served =
                served.map(|entry| v1::RankedComment { replies_page_token: "".into(), ..entry });
            if served.as_ref() != listed.get(id) {
                return Some([served, listed.get(id).cloned()]);
            }
        }
    }
    None
}
