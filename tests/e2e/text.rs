//! Word lists, duplicates, `similarity` and `word_count` see what a reader sees.

mod real_data;

use std::collections::BTreeMap;

use serde_json::json;
use upthread_jobs::Task;

use crate::harness::*;

on_both!(
    invisible_characters_hide_nothing_and_earn_nothing,
    word_lists_find_other_spellings,
    an_added_mark_beats_neither_duplicates_nor_word_lists,
    words_are_counted_without_links_or_emoji,
    a_near_copy_is_similar_while_an_earlier_comment_is_visible,
    an_edit_into_a_copy_is_the_copy_and_a_mended_typo_is_not,
    erasure_leaves_no_sketch,
    any_history_ends_with_the_similarities_of_a_plain_import,
    reading_again_resumes_after_a_kill_and_passes_a_damaged_row,
);

const TIP: &str = "Let the dough rest overnight in the fridge for a better crust.";
const NEAR_TIP: &str = "Let your dough rest overnight in the fridge for a better crust lol";
const OTHER: &str = "My oven never gets hot enough to bake this kind of bread.";

/// Each comment is by a user of its own name, a minute after the one before.
fn comments<'a>(all: &'a [(&str, &str)]) -> impl Iterator<Item = v1::Event> + 'a {
    (1..)
        .zip(all)
        .map(|(minute, (id, text))| post(id).by(id).saying(text).at(now() - HOUR + 60 * minute))
}

/// By id, the scores under the strategy `s` that are not 0.
async fn values(site: &Site, topic: &str) -> BTreeMap<String, f64> {
    let scores = site.scores(Request { topic_id: topic.into(), page_size: 200, ..request("s") });
    scores.await.into_iter().filter(|(_, score)| *score != 0.0).collect()
}

async fn assert_values(site: &Site, formula: &str, expected: &[(&str, f64)]) {
    site.set_score("s", formula).await;
    let expected = expected.iter().map(|(id, value)| (id.to_string(), *value)).collect();
    assert_eq!(values(site, TOPIC).await, expected, "{formula}");
}

async fn similar(site: &Site) -> Vec<String> {
    values(site, TOPIC).await.into_keys().collect()
}

async fn invisible_characters_hide_nothing_and_earn_nothing(site: Site) {
    site.publish(comments(&[
        ("blank", &"\u{200b}".repeat(6)),
        ("padded", "k\u{200b}\u{200b}\u{200b}\u{200b}\u{200b}"),
        ("plain", "Go check out my channel"),
        ("zw", "Now check out my chan\u{200b}nel"),
        ("zh", "加\u{200b}我\u{200b}微\u{200b}信"),
        ("first", TIP),
        ("copy", &format!("{TIP}\u{200b}")),
    ]))
    .await;
    assert_values(&site, "words.demote", &[("plain", 2.0), ("zw", 2.0), ("zh", 1.0)]).await;
    assert_values(&site, "is_duplicate", &[("copy", 1.0)]).await;
    assert_values(&site, "if(length < 4, 10 + length, 0)", &[("blank", 10.0), ("padded", 11.0)])
        .await;
    let page = site.page(request_for("", "oldest")).await;
    assert_eq!(page.comments[0].text, "\u{200b}".repeat(6), "the text is served as it came");

    let points = async |user: &str| {
        let request = json!({"userId": user}).to_string();
        let (_, ledger) = site.server.json("LedgerService/GetLedger", &request).await;
        ledger["lines"].get(0).map(|line| line["points"].as_f64().unwrap_or(0.0))
    };
    eventually("the original earns", async || points("first").await > Some(0.0)).await;
    for user in ["blank", "padded", "copy"] {
        eventually(user, async || points(user).await == Some(0.0)).await;
    }
}

async fn word_lists_find_other_spellings(site: Site) {
    site.publish(comments(&[
        ("curly", "here’s the source"),
        ("entity", "here&#x27;s the source"),
        ("spaced", "加 我 微 信"),
        ("dotted", "加.我.微.信"),
        ("traditional", "代開發票"),
        ("html", "check out <b>my</b> channel"),
        ("markdown", "check out **my** channel"),
        ("cyrillic", "check out my ch\u{430}nnel"),
        ("innocent", "他没参加，我微信问过了"),
    ]))
    .await;
    assert_values(&site, "words.boost", &[("curly", 1.0), ("entity", 1.0)]).await;
    let twos = ["traditional", "html", "markdown", "cyrillic"].map(|id| (id, 2.0));
    assert_values(
        &site,
        "words.demote",
        &[&twos[..], &[("spaced", 1.0), ("dotted", 1.0)]].concat(),
    )
    .await;
}

async fn an_added_mark_beats_neither_duplicates_nor_word_lists(site: Site) {
    const PITCH: &str = "Please check out my channel";
    site.set_score("s", "words.demote + 10 * is_duplicate").await;
    let copies = (0..=PITCH.len())
        .flat_map(|at| ["!", "\u{2060}"].map(|added| [&PITCH[..at], added, &PITCH[at..]].concat()));
    let copies: Vec<_> = copies.map(|text| post(&text).saying(&text).at(20)).collect();
    let count = copies.len();
    site.publish(copies.into_iter().chain([post("first").saying(PITCH).at(10).in_topic("other")]))
        .await;
    assert_eq!(Vec::from_iter(values(&site, TOPIC).await.into_values()), vec![12.0; count]);
}

async fn words_are_counted_without_links_or_emoji(site: Site) {
    site.publish(comments(&[
        ("english", "Three hours is enough for this dough 👍"),
        ("chinese", "面团发酵三个半小时就够了[doge]"),
        ("nothing", "[原神_哇] 😀 https://a.example/b"),
        ("gone", TIP),
    ]))
    .await;
    site.publish([reply("r", "gone"), delete("gone")]).await;
    assert_values(&site, "word_count", &[("english", 7.0), ("chinese", 7.0)]).await;
}

async fn a_near_copy_is_similar_while_an_earlier_comment_is_visible(site: Site) {
    site.set_score("s", "similarity").await;
    site.publish([
        post("copy").saying(NEAR_TIP).at(20),
        post("other").saying(OTHER).at(21),
        post("thanks").saying("thank you").at(22),
        post("thanks too").saying("thank you all").at(23),
        post("elsewhere").saying(TIP).at(1).in_topic("other"),
        post("tip").by("ann").saying(TIP).at(10).pending(),
    ])
    .await;
    assert!(similar(&site).await.is_empty());
    for (event, is_copy) in [
        (status("tip", v1::Status::Visible), true),
        (delete("tip"), false),
        (status("tip", v1::Status::Visible), true),
        (standing("ann", Standing::Banned), false),
        (standing("ann", Standing::Active), true),
    ] {
        site.publish([event]).await;
        let expected: &[&str] = if is_copy { &["copy"] } else { &[] };
        eventually(&format!("{expected:?}"), async || similar(&site).await == expected).await;
    }
    assert!((0.8..1.0).contains(&values(&site, TOPIC).await["copy"]));
    site.verify().await;
}

async fn an_edit_into_a_copy_is_the_copy_and_a_mended_typo_is_not(site: Site) {
    site.set_score("s", "similarity").await;
    site.publish([
        post("old").saying(OTHER).at(1),
        post("tip").saying(&TIP.replace("crust", "crsut")).at(10),
        post("copy").saying(NEAR_TIP).at(20),
    ])
    .await;
    site.publish([post("tip").saying(TIP).at(30)]).await;
    assert_eq!(similar(&site).await, ["copy"]);
    site.publish([post("old").saying(&format!("{TIP} Truly.")).at(40)]).await;
    assert_eq!(similar(&site).await, ["copy", "old"]);
    site.publish([post("copy").saying(OTHER).at(50), post("old").saying("Never mind").at(50)])
        .await;
    assert!(similar(&site).await.is_empty());
}

async fn erasure_leaves_no_sketch(site: Site) {
    site.set_score("s", "similarity").await;
    site.publish(comments(&[("ann", TIP), ("bo", NEAR_TIP)])).await;
    site.publish([post("deleted").by("ann").saying(OTHER), delete("deleted")]).await;
    assert_eq!(similar(&site).await, ["bo"]);
    site.publish([standing("ann", Standing::Erased)]).await;
    eventually("the copy stands alone", async || similar(&site).await.is_empty()).await;
    assert_eq!(site.sql("SELECT comment_id FROM text_sketches").await, ["bo"]);
    assert_eq!(site.sql("SELECT topic_id FROM text_bands").await.len(), 6);
}

async fn any_history_ends_with_the_similarities_of_a_plain_import(site: Site) {
    site.set_score("s", "similarity").await;
    let mut random = fastrand::Rng::with_seed(12);
    let (mut history, mut standing) = (Vec::new(), Vec::new());
    for number in 0..120 {
        let mut words: Vec<_> = [TIP, OTHER][number % 2].split(' ').collect();
        for _ in 0..random.usize(..4) {
            words.remove(random.usize(..words.len()));
        }
        // Some share a time.
        let (id, at) = (format!("c{number}"), random.i64(10..60));
        let posted = post(&id).saying(&words.join(" ")).at(at);
        match random.u8(..4) {
            0 => history.push(delete(&id).at(100)),
            kind => {
                let hidden_for_a_while =
                    [delete(&id).at(100), status(&id, v1::Status::Visible).at(101)];
                history.extend(hidden_for_a_while.into_iter().filter(|_| kind == 1));
                standing.push(posted.clone().in_topic("plain"));
            }
        }
        history.push(posted);
    }
    random.shuffle(&mut history);
    for part in history.chunks(5) {
        site.publish(part.to_vec()).await;
    }
    site.publish(standing).await;
    let expected = values(&site, "plain").await;
    assert!(expected.len() > 70, "{expected:?}");
    assert_eq!(values(&site, TOPIC).await, expected);
}

async fn reading_again_resumes_after_a_kill_and_passes_a_damaged_row(mut site: Site) {
    const COUNT: usize = 2200;
    let text = |number: usize| format!("Roll {number} {} {}", 3 * number, 7 * number);
    site.publish([post("damaged").in_topic("a")]).await;
    site.publish((0..COUNT).map(|n| post(&n.to_string()).saying(&text(n)).in_topic("b"))).await;
    let sketched = async |site: &Site| site.sql("SELECT comment_id FROM text_sketches").await.len();
    assert_eq!(sketched(&site).await, COUNT);
    for statement in [
        "UPDATE comments SET facts = 'damaged' WHERE topic_id = 'a'",
        "DELETE FROM text_sketches",
        "DELETE FROM text_bands",
        "INSERT INTO reread_progress VALUES ('', '')",
    ] {
        site.sql(statement).await;
    }
    site.jobs().await.request(Task::Reread).await.unwrap();
    let progress = async |site: &Site| site.sql("SELECT topic_id FROM reread_progress").await;
    eventually("a first step", async || progress(&site).await != [""]).await;

    site.restart().await;
    eventually("the last step", async || progress(&site).await.is_empty()).await;
    assert_eq!(sketched(&site).await, COUNT);
    assert!(site.server.metric("upthread_comments_reread_total").await < COUNT as f64);
}
