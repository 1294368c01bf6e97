//! When a comment is marked as edited. `histories` sends edits in any order.

use crate::harness::*;

on_both!(only_a_change_of_text_is_an_edit, an_import_neither_makes_nor_hides_an_edit);

fn text(text: &str) -> v1::Event {
    post("a").by("ann").saying(text)
}

/// Sends the events one by one, to a topic of their own.
async fn edit_time(site: &Site, events: &[v1::Event]) -> Option<i64> {
    let topic_id = fastrand::u64(..).to_string();
    for event in events {
        site.publish([event.clone().in_topic(&topic_id)]).await;
    }
    let page = site.page(Request { topic_id, ..request("top") }).await;
    page.comments[0].edit_time.map(|time| time.seconds)
}

async fn only_a_change_of_text_is_an_edit(site: Site) {
    for (events, expected) in [
        (vec![text("A")], None),
        (vec![text("A"), text("A")], None),
        (vec![text("A").at(10), text("A").at(20)], None),
        (vec![text("").at(10), text("A").at(20)], None),
        (vec![text("A").at(10), text("B").at(20)], Some(20)),
        (vec![text("B").at(20), text("A").at(10)], Some(20)),
        (vec![text("A").at(10), text("a!").at(20), text("a!").at(30)], Some(20)),
        (vec![text("A").at(10), text("B").at(20), text("A").at(30)], Some(30)),
    ] {
        assert_eq!(edit_time(&site, &events).await, expected, "{events:?}");
    }
    // An edit with no time of its own dates from its arrival.
    for events in [[text("A"), text("B")], [text("A").at(10), text("B").at(10)]] {
        let before = now();
        let edited = edit_time(&site, &events).await.unwrap();
        assert!((before..=now()).contains(&edited));
    }
}

async fn an_import_neither_makes_nor_hides_an_edit(site: Site) {
    let row = |words| text(words).backfill();
    for (events, expected) in [
        (vec![row("A").at(10), row("A").at(10)], None),
        (vec![row("A").at(10), row("Corrected").at(10)], None),
        (vec![row("A").at(10), row("Corrected").at(30)], None),
        (vec![row("A"), row("Corrected")], None),
        (vec![row("<p>A</p>").at(10), text("A").at(10)], None),
        (vec![row("A"), row("Corrected").at(10)], None),
        (vec![row("").at(10), row("A").at(10)], None),
        (vec![row("A").at(10), text("A")], None),
        (vec![text("A"), row("A").at(10)], None),
        (vec![text("A").at(10), row("<p>A</p>").at(10)], None),
        (vec![row("A").at(10), text("B").at(20)], Some(20)),
        (vec![row("A").at(10), text("B").at(20), row("A").at(10)], Some(20)),
        (vec![row("A").at(10), text("B").at(20), row("B").at(10)], Some(20)),
    ] {
        assert_eq!(edit_time(&site, &events).await, expected, "{events:?}");
    }
}
