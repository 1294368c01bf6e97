//! Every comment gets a try, and no page is all tries.

use std::collections::HashSet;

use super::{factor, first_page, likes};
use crate::harness::*;

on_both!(
    untried_comments_hold_a_fixed_part_of_each_page_and_come_once,
    a_try_ends_once_enough_readers_have_passed,
    tries_keep_to_their_places_when_few_people_wrote_the_proven_comments,
    a_flood_takes_no_try_from_other_comments,
    boost_phrases_win_an_earlier_try_and_nothing_more,
    a_site_can_rank_by_its_own_terms,
);

fn places_of_new(page: &[String]) -> Vec<usize> {
    (1..).zip(page).filter(|(_, id)| id.starts_with("new")).map(|(place, _)| place).collect()
}

async fn untried_comments_hold_a_fixed_part_of_each_page_and_come_once(site: Site) {
    // More than the head holds, so that the untried are found beyond it.
    site.publish(thread(300, |n| n + 1).chain((0..100).map(|n| post(&format!("new{n}"))))).await;
    let page = first_page(&site).await;
    assert_eq!((places_of_new(&page), &*page[3]), (vec![4, 9, 14, 19], "new99"));

    for page_size in [7, 8, 10, 20, 50] {
        let walk = site.walk(Request { page_size, ..request_for("ann", "best") }).await;
        let walk: Vec<_> = walk.into_iter().map(|one| one.comment_id).collect();
        assert_eq!((walk.len(), walk.iter().collect::<HashSet<_>>().len()), (400, 400));
        for page in walk.chunks(page_size as usize).take(4) {
            let places = places_of_new(page);
            let share = places.len() as f64 / page.len() as f64;
            assert!((0.1..=0.25).contains(&share) && places[0] > 3, "{page:?}");
        }
    }
}

async fn tries_keep_to_their_places_when_few_people_wrote_the_proven_comments(site: Site) {
    let proven = (0..30).map(|n| format!("c{n}"));
    site.publish(proven.flat_map(|id| [post(&id).by("ann"), tally(&id, 10, 0)])).await;
    site.publish((0..30).map(|n| post(&format!("new{n}")))).await;
    assert_eq!(places_of_new(&first_page(&site).await), [4, 9, 14, 19]);
}

async fn a_flood_takes_no_try_from_other_comments(site: Site) {
    site.publish(thread(260, |_| 10).chain([post("new1").by("ann"), post("new2")])).await;
    let copies = (0..60).map(|n| post(&format!("copy{n}")).saying("Come and see my fine videos"));
    site.publish(copies.chain((0..60).map(|n| post(&format!("flood{n}")).by("bo")))).await;
    assert_eq!(places_of_new(&first_page(&site).await).len(), 2);
}

async fn a_try_ends_once_enough_readers_have_passed(site: Site) {
    site.publish(thread(30, |_| 10).chain([post("new")])).await;
    assert_eq!(first_page(&site).await[3], "new");
    site.publish(likes("c0", "u", 100)).await;
    assert_eq!(factor(&site, "new", "is_untried").await, 0.0);
    assert!(!first_page(&site).await.contains(&"new".into()));
}

async fn boost_phrases_win_an_earlier_try_and_nothing_more(site: Site) {
    site.edit("words/boost.txt", "in my experience\nfor example\nsource").await;
    let stuffed = "In my experience, for example, this source is the one to read";
    site.publish([
        post("stuffed").saying(stuffed),
        tally("stuffed", 27, 0),
        post("liked").saying("The dough needs another hour in a warm place before baking"),
        tally("liked", 30, 0),
    ])
    .await;
    assert_eq!(site.order("best").await, ["liked", "stuffed"]);

    let promising = post("new1").saying("My source says that rye needs more water than wheat does");
    let plain = post("new2").saying("Nobody told me that an oven can be much too hot for this");
    site.publish(thread(20, |_| 40).chain([promising, plain])).await;
    let page = first_page(&site).await;
    assert_eq!([&page[3], &page[8]], ["new1", "new2"]);
}

async fn a_site_can_rank_by_its_own_terms(site: Site) {
    let in_turns =
        "score = 'likes'\nrerank = '-min(rank, rank_by.youth + 0.5)'\n[terms]\nyouth = 'created'";
    site.edit("strategies/s.toml", in_turns).await;
    site.publish(thread(6, |n| 10 - n)).await;
    assert_eq!(site.order("s").await, ["c0", "c5", "c1", "c4", "c2", "c3"]);
    assert_eq!(site.explain("c4", "", "s").await.factors["rank_by.youth"], 2.0);
}
