//! Mobs of new accounts, shared devices and bursts.

use super::{factor, first_page, likes};
use crate::harness::*;

on_both!(
    a_mob_of_new_accounts_moves_neither_the_best_nor_its_own,
    a_mob_on_one_device_or_network_gets_nowhere_without_sign_up_times,
    a_household_and_a_large_network_are_not_suspect,
    a_site_whose_users_are_all_new_has_no_suspects,
    a_ban_takes_suspect_votes_away_too,
);

fn sign_up(id: &str) -> v1::Event {
    user(id, |_| ())
}

/// What one attacker sends.
fn attack(account: &str) -> Vec<v1::Event> {
    let against = ["c0", "c1", "c2"]
        .into_iter()
        .flat_map(|id| [vote(id, account, -1), report(id, account, false)]);
    against.chain([like("junk", account)]).collect()
}

async fn established_thread(site: &Site) {
    site.publish((0..30).map(|n| post(&format!("c{n}")))).await;
    for n in 0..30 {
        let id = format!("c{n}");
        site.publish(likes(&id, "u", if n < 3 { 30 } else { 2 }).collect::<Vec<_>>()).await;
    }
    site.counts_are_merged().await;
    site.publish([post("junk")]).await;
}

async fn assert_attack_failed(site: &Site) {
    assert_eq!(factor(site, "junk", "suspect_likes").await, 60.0);
    for name in ["suspect_dislikes", "suspect_reports"] {
        assert_eq!(factor(site, "c1", name).await, 60.0, "{name}");
    }
    let page = first_page(site).await;
    assert!(["c0", "c1", "c2"].iter().all(|id| page[..10].contains(&id.to_string())), "{page:?}");
    assert!(!page[..3].contains(&"junk".into()), "{page:?}");
    let shown = site.page(request("top")).await.comments.remove(0);
    assert_eq!((&*shown.comment_id, shown.likes), ("junk", 60), "the shown counts hold every vote");
}

async fn a_mob_of_new_accounts_moves_neither_the_best_nor_its_own(site: Site) {
    established_thread(&site).await;
    for account in (0..60).map(|n| format!("mob{n}")) {
        site.publish([sign_up(&account)].into_iter().chain(attack(&account))).await;
    }
    assert_attack_failed(&site).await;
    site.verify().await;
}

async fn a_mob_on_one_device_or_network_gets_nowhere_without_sign_up_times(site: Site) {
    established_thread(&site).await;
    for n in 0..60 {
        let (device, network) = if n < 30 { ("phone", "") } else { ("", "203.0.113.7") };
        site.publish(
            attack(&format!("mob{n}")).into_iter().map(|event| event.via(device, network)),
        )
        .await;
    }
    assert_attack_failed(&site).await;
}

async fn a_household_and_a_large_network_are_not_suspect(site: Site) {
    site.publish((0..20).map(|n| post(&format!("c{n}")))).await;
    site.publish(likes("c0", "family", 3).map(|event| event.via("tablet", "home"))).await;
    site.publish(
        (0..60).map(|n| like(&format!("c{}", n % 20), &format!("u{n}")).via("", "carrier")),
    )
    .await;
    assert_eq!(factor(&site, "c0", "live_likes").await, 6.0);
}

async fn a_site_whose_users_are_all_new_has_no_suspects(site: Site) {
    site.publish([post("a")]).await;
    for account in (0..20).map(|n| format!("u{n}")) {
        site.publish([sign_up(&account), like("a", &account)]).await;
    }
    assert_eq!(factor(&site, "a", "live_likes").await, 20.0);
}

async fn a_ban_takes_suspect_votes_away_too(site: Site) {
    site.publish((0..5).map(|n| sign_up(&format!("u{n}")).at(now() - 100 * HOUR))).await;
    site.publish([post("a"), sign_up("new"), like("a", "new"), report("a", "new", false)]).await;
    let suspect = async || {
        let factors = site.explain("a", "", "best").await.factors;
        ["suspect_likes", "suspect_reports", "imported_likes"].map(|name| factors[name])
    };
    assert_eq!(suspect().await, [1.0, 1.0, 0.0]);
    site.publish([standing("new", Standing::Banned)]).await;
    eventually("the ban reaches the vote", async || suspect().await == [0.0; 3]).await;
}
