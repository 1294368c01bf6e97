//! The offline factors that come from text, other comments, users and exposures.

use upthread_domain::UserId;
use upthread_jobs::Task;

use crate::harness::*;

on_both!(
    text_is_measured_in_characters_and_a_placeholder_has_none,
    word_lists_reload_and_a_text_is_weighed_once_for_each_version,
    all_but_the_earliest_visible_comment_of_a_wording_are_duplicates,
    a_long_text_is_a_duplicate_across_topics,
    of_copies_posted_at_once_through_two_processes_one_is_the_original,
    an_authors_signals_reach_all_their_comments,
    a_term_hides_the_factor_of_its_name,
    the_topics_authors_like_is_a_factor,
    each_exposure_event_is_one_impression,
);

const PITCH: &str = "Visit my channel for more recipes";

async fn text_is_measured_in_characters_and_a_placeholder_has_none(site: Site) {
    site.set_score("s", "length + 1000 * links").await;
    site.publish([
        post("a").saying("评论 ok"),
        post("b").saying("http://a.example"),
        reply("r", "b"),
    ])
    .await;
    site.comes_to(request("s"), &[("b", 1016.0), ("a", 5.0)]).await;
    site.publish([post("a").saying("edited"), delete("b")]).await;
    assert_eq!(site.scores(request("s")).await, [("a".into(), 6.0), ("b".into(), 0.0)]);
}

async fn word_lists_reload_and_a_text_is_weighed_once_for_each_version(mut site: Site) {
    let filler: String = (0..100_000).map(|n| format!("phrase {n}\n")).collect();
    site.edit("words/good.txt", &format!("{filler}Cat\t2\n好文\t0.5\n")).await;
    site.set_score("s", "words.good").await;
    site.publish([
        post("a").saying("ＣＡＴ, cat and phrase 99999"),
        post("b").saying("这是好文章"),
        post("c").saying("concatenate"),
    ])
    .await;
    site.restart().await;
    site.comes_to(request("s"), &[("a", 3.0), ("b", 0.5), ("c", 0.0)]).await;
    let reweighed = async || site.server.metric("upthread_texts_reweighed_total").await;
    assert_eq!(reweighed().await, 0.0, "the weights were stored with the comments");

    site.edit("words/good.txt", "concatenate\t7").await;
    site.comes_to(request("s"), &[("c", 7.0), ("a", 0.0), ("b", 0.0)]).await;
    for voter in ["u1", "u2", "u3"] {
        site.publish([like("a", voter), like("c", voter)]).await;
        site.page(request("s")).await;
    }
    assert_eq!(reweighed().await, 3.0);
    site.verify().await;
}

async fn all_but_the_earliest_visible_comment_of_a_wording_are_duplicates(site: Site) {
    site.set_score("s", "is_duplicate").await;
    let duplicates = async || {
        let scores = site.scores(request("s")).await.into_iter();
        scores.filter(|(_, score)| *score == 1.0).map(|(id, _)| id).collect::<Vec<_>>()
    };
    site.publish([post("b").saying("Thanks!").at(20), post("c").saying("ＴＨＡＮＫＳ!").at(30)])
        .await;
    site.publish([
        post("empty").at(1),
        post("blank").at(2),
        post("x").saying("thanks!").at(1).in_topic("other"),
    ])
    .await;
    assert_eq!(duplicates().await, ["c"]);
    site.publish([post("a").saying("thanks!").at(10)]).await;
    assert_eq!(duplicates().await, ["b", "c"]);
    site.publish([delete("a")]).await;
    assert_eq!(duplicates().await, ["c"]);
    site.publish([post("b").saying("Thanks a lot!").at(40)]).await;
    assert!(duplicates().await.is_empty());
    site.publish([status("a", v1::Status::Visible)]).await;
    assert_eq!(duplicates().await, ["c"]);
    site.verify().await;
}

async fn a_long_text_is_a_duplicate_across_topics(site: Site) {
    site.set_score("s", "is_duplicate").await;
    site.publish([post("a").saying(PITCH).at(20)]).await;
    site.comes_to(request("s"), &[("a", 0.0)]).await;
    site.publish([post("z").saying(PITCH).by("spammer").at(10).in_topic("other")]).await;
    site.comes_to(request("s"), &[("a", 1.0)]).await;
    site.publish([standing("spammer", Standing::Banned)]).await;
    site.comes_to(request("s"), &[("a", 0.0)]).await;
}

async fn of_copies_posted_at_once_through_two_processes_one_is_the_original(site: Site) {
    site.set_score("s", "is_duplicate").await;
    let other = site.process("rescore").await;
    for round in 0..10 {
        let copy = |topic, at| {
            post(&round.to_string()).saying(&format!("{PITCH} {round}")).at(at).in_topic(topic)
        };
        let (mut rescore, events) = (other.rescore(), vec![copy("other", 10)]);
        let (_, sent) = tokio::join!(
            site.publish([copy(TOPIC, 20)]),
            rescore.publish(v1::PublishRequest { events })
        );
        sent.unwrap();
    }
    eventually("every later copy is flagged", async || {
        site.scores(request("s")).await.iter().all(|(_, score)| *score == 1.0)
    })
    .await;
}

async fn an_authors_signals_reach_all_their_comments(site: Site) {
    site.set_score("s", "author.karma").await;
    // More than one of the job's writes takes.
    site.publish((0..600).map(|n| post(&format!("c{n}")).by("ann").in_topic("many"))).await;
    site.publish([post("b").by("bo"), post("a").by("ann"), user_signal("bo", "karma", 1.0)]).await;
    site.comes_to(request("s"), &[("b", 1.0), ("a", 0.0)]).await;
    site.page(Request { topic_id: "many".into(), ..request("s") }).await;

    site.publish([user_signal("ann", "karma", 5.0)]).await;
    site.comes_to(request("s"), &[("a", 5.0), ("b", 1.0)]).await;
    let (store, job) = (site.jobs().await, [Task::Author(UserId::new("ann").unwrap())].into());
    eventually("her job is done", async || store.unfinished(&job).await.unwrap().is_empty()).await;
    site.verify().await;
}

async fn a_term_hides_the_factor_of_its_name(site: Site) {
    let strategy = "score = 'likes + rank'\n[terms]\nlikes = 'min(likes, 10)'\nrank = '0.5'";
    site.edit("strategies/s.toml", strategy).await;
    site.publish(thread(2, |n| 30 * n + 3)).await;
    site.comes_to(request("s"), &[("c1", 10.5), ("c0", 3.5)]).await;
    let why = site.explain("c1", "", "s").await;
    assert_eq!(why.factors, [("likes".into(), 33.0)].into());
    assert_eq!(why.terms, [("likes".into(), 10.0), ("rank".into(), 0.5)].into());
}

async fn the_topics_authors_like_is_a_factor(site: Site) {
    site.set_score("s", "liked_by_topic_author").await;
    site.publish([post("a"), post("b"), like("a", "bo"), like("b", "cy"), topic_author("ann")])
        .await;
    site.comes_to(request("s"), &[("a", 0.0), ("b", 0.0)]).await;
    site.publish([like("b", "ann"), vote("b", "cy", 0)]).await;
    site.comes_to(request("s"), &[("b", 1.0), ("a", 0.0)]).await;
    site.publish([topic_author("bo")]).await;
    site.comes_to(request("s"), &[("a", 1.0), ("b", 0.0)]).await;
    site.verify().await;
}

async fn each_exposure_event_is_one_impression(site: Site) {
    site.set_score("s", "impressions").await;
    site.publish([exposure("e1", &["b", "b", "a"]), post("a"), post("b"), exposure("e2", &["b"])])
        .await;
    let mut returned = exposure("e3", &["b"]);
    let Some(v1::event::Kind::Exposure(event)) = &mut returned.kind else { unreachable!() };
    event.serving_id = site.page(request("s")).await.serving_id;
    site.publish([exposure("e2", &["b"]), returned]).await;
    site.comes_to(request("s"), &[("b", 3.0), ("a", 1.0)]).await;
    assert_eq!(site.server.metric("upthread_exposures_total{strategy=\"s\"}").await, 1.0);

    let refused = site.try_publish([exposure("", &["a"]), exposure("e4", &[""])]).await.rejections;
    assert_eq!(Vec::from_iter(refused.iter().map(|r| &r.field)), ["id", "exposure.comment_ids"]);
}
