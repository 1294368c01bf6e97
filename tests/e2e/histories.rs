//! Seeded random histories, delivered out of order and with repeats, against the naive model.

use fastrand::Rng;

use crate::{
    harness::*,
    model::{FORMULA, Model},
};

on_both!(any_history_in_any_order_serves_what_the_model_does);

/// A reply's number is above its parent's, so that no order of arrival closes a cycle.
fn random_event(random: &mut Rng, comments: u32) -> v1::Event {
    let number = random.u32(..comments);
    let (id, user) = (&format!("c{number}"), &format!("u{}", random.u32(..4)));
    match random.u32(..20) {
        0..8 => {
            let is_reply = number > 0 && random.u32(..comments) < 25;
            let parent =
                if is_reply { format!("c{}", random.u32(..number)) } else { String::new() };
            let post = reply(id, &parent).by(user).saying(&format!("text {}", random.u32(..9)));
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
        _ => signal(id, "s", random.i32(-3..4).into()),
    }
}

async fn any_history_in_any_order_serves_what_the_model_does(mut site: Site) {
    site.set_score("all", FORMULA).await;
    for (seed, comments) in [8, 8, 15, 15, 30, 30, 40, 400].into_iter().enumerate() {
        let (mut random, topic_id) = (Rng::with_seed(seed as u64), format!("seed {seed}"));
        let times = 1..=i64::from(comments) * 8;
        let mut events: Vec<_> = times
            .map(|time| random_event(&mut random, comments).at(time).in_topic(&topic_id))
            .collect();
        events.extend(random.choose_multiple(events.clone(), comments as usize));
        random.shuffle(&mut events);

        let mut sent = 0;
        while sent < events.len() {
            let end = events.len().min(sent + random.usize(1..comments as usize * 2));
            site.publish(events[sent..end].to_vec()).await;
            sent = end;
            if random.u32(..25) == 0 {
                site.lose_indexes().await;
            }

            let (model, mut parents) = (Model::of(&events[..sent]), vec![String::new()]);
            while let Some(parent_id) = parents.pop() {
                let expected = model.list(&parent_id);
                parents.extend(
                    expected
                        .iter()
                        .map(|c| c.comment_id.clone())
                        .filter(|id| model.visible_under(id) > 0),
                );
                let page_size = random.i32(1..=comments as i32);
                let list = Request {
                    topic_id: topic_id.clone(),
                    parent_id,
                    page_size,
                    include_text: true,
                    ..request("all")
                };
                assert_eq!(site.walk(list).await, expected, "{topic_id}, after {sent} events");
            }
        }
    }
    site.verify().await;
}
