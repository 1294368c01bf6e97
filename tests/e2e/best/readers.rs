//! Simulated readers, through the API. They hold the simulator to what the server does.

use std::env;

use upthread_domain::{Tally, Vote};
use upthread_policy::PolicyFiles;
use upthread_simulation::{Scenario, Simulator, Value, Visit, World};

use super::{first_page, seen_by};
use crate::{harness::*, real_data::import_bilibili};

/// Pages are read as a site would, so the tries are where a site's readers find them.
async fn read(site: &Site, depth: usize) -> Vec<v1::RankedComment> {
    site.page(Request { page_size: depth.min(200) as i32, ..request("best") }).await.comments
}

/// Sends what the reader saw, if the site reports that, and their votes.
async fn react(
    site: &Site,
    reader: &str,
    visit: &Visit,
    page: &[v1::RankedComment],
    vote_on: impl Fn(&v1::RankedComment) -> Vote,
) {
    let exposure = visit.sends_exposure.then(|| seen_by(reader, &ids(page)));
    let votes = page.iter().map(|one| (one, vote_on(one))).filter(|(_, cast)| *cast != Vote::None);
    let votes = votes.map(|(one, cast)| vote(&one.comment_id, reader, cast as i32));
    site.publish(exposure.into_iter().chain(votes)).await;
}

async fn play(site: &Site, world: &World) -> f64 {
    let (mut value, mut posted) = (Value::default(), 0);
    for (number, visit) in world.visits.iter().enumerate() {
        let due = std::mem::replace(&mut posted, world.posted_by(visit))..posted;
        site.publish(due.map(|n| post(&n.to_string()).by(&format!("u{n}")).saying(&remark(n))))
            .await;
        if posted == 0 {
            continue;
        }
        let page = read(site, visit.depth).await;
        let ordinal = |one: &v1::RankedComment| one.comment_id.parse::<usize>().unwrap();
        value.add(world, visit, &page.iter().map(ordinal).collect::<Vec<_>>());
        let vote_on = |one: &_| visit.vote(&world.posts[ordinal(one)], Tally::default(), false);
        react(site, &format!("r{number}"), visit, &page, vote_on).await;
    }
    value.share()
}

/// Twelve words that no other remark has.
fn remark(seed: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    let word = |_| (0..6).map(|_| random.lowercase()).chain([' ']).collect::<String>();
    (0..12).map(word).collect()
}

/// `UPTHREAD_SIMULATED_SEEDS=N` plays N topics of the simulator's default size.
async fn the_server_gets_what_the_simulator_does(set_up: SetUp, exposure_share: f64) {
    let seeds = env::var("UPTHREAD_SIMULATED_SEEDS").ok().map(|seeds| seeds.parse().unwrap());
    let (size, seeds) = match seeds {
        Some(seeds) => (Scenario::DEFAULT, 1..=seeds),
        None => (Scenario { comments: 60, readers: 3000, ..Scenario::DEFAULT }, 1..=1),
    };
    let scenario = Scenario { exposure_share, ..size };
    let mut shares = Vec::new();
    for seed in seeds.clone() {
        let site = Site::start(set_up).await;
        shares.push(play(&site, &World::new(scenario, seed).unwrap()).await);
    }
    let served = shares.iter().sum::<f64>() / shares.len() as f64;

    let files =
        PolicyFiles::read(concat!(env!("CARGO_MANIFEST_DIR"), "/formulas").as_ref()).unwrap();
    let policy = upthread_admin::compile(&files).unwrap();
    let simulate = async |name| {
        let seeds = *seeds.start() as u32..=*seeds.end() as u32;
        Simulator::default()
            .run(policy.strategy(name).unwrap(), scenario, seeds)
            .await
            .unwrap()
            .mean()
    };
    let (best, top) = (simulate("best").await, simulate("top").await);
    println!(
        "exposure share {exposure_share}: served {served:.3}, simulated {best:.3}, top {top:.3}"
    );
    assert!((served - best).abs() < 0.04 && served > top + 0.04);
}

#[tokio::test(flavor = "multi_thread")]
async fn with_no_exposures_the_server_gets_what_the_simulator_does() {
    the_server_gets_what_the_simulator_does(SetUp::Embedded, 0.0).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn with_exposures_the_server_gets_what_the_simulator_does() {
    the_server_gets_what_the_simulator_does(SetUp::Production, 1.0).await;
}

/// Readers like each imported comment as they would an average one, whatever its total.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs UPTHREAD_REAL_DATA; use tests/run"]
async fn on_real_data_a_good_new_comment_climbs_and_the_most_liked_stay() {
    for exposure_share in [0.0, 1.0] {
        let site = Site::start(SetUp::Embedded).await;
        import_bilibili(&site, TOPIC).await;
        let most_liked = site.page(request("top")).await.comments;
        site.publish([post("new")
            .by("ann")
            .saying("这段配乐把前面几个版本的主题都串起来了，值得戴耳机再听一遍")])
            .await;

        let world =
            World::new(Scenario { exposure_share, readers: 1000, ..Scenario::DEFAULT }, 1).unwrap();
        let (mut random, mut seen_new) = (fastrand::Rng::with_seed(1), 0);
        for (number, visit) in (1..).zip(&world.visits) {
            let page = read(&site, visit.depth).await;
            seen_new += u32::from(ids(&page).contains(&"new"));
            let appeal = |one: &v1::RankedComment| if one.comment_id == "new" { 0.2 } else { 0.04 };
            let liked: Vec<_> = page.iter().filter(|one| random.f64() < appeal(one)).collect();
            let vote_on = |one: &_| if liked.contains(&one) { Vote::Like } else { Vote::None };
            react(&site, &format!("r{number}"), visit, &page, vote_on).await;
            if number % 50 == 0 {
                site.counts_are_merged().await;
            }
            assert!(number != 100 || seen_new >= 10, "only {seen_new} of 100 saw it");
            if number == 200 {
                let page = first_page(&site).await;
                let kept = most_liked.iter().filter(|one| page.contains(&one.comment_id)).count();
                println!(
                    "exposure share {exposure_share}: {seen_new} of 200 saw it, and {kept} of 20 stayed"
                );
                assert!(kept >= 12);
            }
        }
        let place = site.explain("new", "", "best").await.final_rank;
        println!("after 1,000 readers it is number {place}");
        assert!(place <= 3);
    }
}
