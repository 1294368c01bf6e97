//! Public exports with known answers, from the folder in `UPTHREAD_REAL_DATA`.

use std::{collections::HashMap, env, fs};

use quick_xml::events::Event as Xml;

use crate::harness::*;

pub fn path(name: &str) -> String {
    format!("{}/{name}", env::var("UPTHREAD_REAL_DATA").expect("UPTHREAD_REAL_DATA is not set"))
}

pub async fn import(site: &Site, name: &str, flags: &[&str]) -> String {
    let printed = site.run(&[&["import", &path(name)], flags].concat()).await;
    assert!(printed.succeeded, "{}", printed.stderr);
    printed.stdout
}

async fn summary(site: &Site, topic: &str) -> v1::TopicSummary {
    let request = v1::BatchGetTopicsRequest { topic_ids: vec![topic.into()] };
    site.server.rerank().batch_get_topics(request).await.unwrap().into_inner().topics.remove(0)
}

async fn top_level(site: &Site, topic: &str) -> Vec<v1::RankedComment> {
    site.walk(Request { topic_id: topic.into(), page_size: 200, ..request("top") }).await
}

/// The attributes of each row of one of the dump's tables.
pub fn dump_rows(table: &str) -> Vec<HashMap<String, String>> {
    let text = fs::read_to_string(path(&format!("stackexchange-beer/{table}.xml"))).unwrap();
    let (mut xml, mut rows) = (quick_xml::Reader::from_str(&text), Vec::new());
    loop {
        match xml.read_event().unwrap() {
            Xml::Empty(row) => rows.push(
                row.attributes()
                    .flatten()
                    .map(|one| (one.key.0.to_owned(), one.value.to_string()))
                    .collect(),
            ),
            Xml::Eof => return rows,
            _ => {}
        }
    }
}

/// By question, the published score of each answer.
fn published_scores() -> HashMap<String, HashMap<String, i64>> {
    let mut scores = HashMap::<_, HashMap<_, _>>::new();
    for answer in dump_rows("Posts").into_iter().filter(|post| post["PostTypeId"] == "2") {
        let answers = scores.entry(format!("q{}", answer["ParentId"])).or_default();
        answers.insert(format!("a{}", answer["Id"]), answer["Score"].parse().unwrap());
    }
    scores
}

async fn stack_exchange(site: &Site) {
    for _ in 0..2 {
        import(site, "stackexchange-beer", &[]).await;
    }
    let published = published_scores();
    assert_eq!(published.values().map(HashMap::len).sum::<usize>(), 1398);
    for (question, scores) in published {
        let answers =
            top_level(site, &question).await.into_iter().filter(|c| c.comment_id.starts_with('a'));
        let served = answers.map(|c| (c.comment_id, i64::from(c.likes) - i64::from(c.dislikes)));
        assert_eq!(served.collect::<HashMap<_, _>>(), scores, "{question}");
    }
}

async fn reddit(site: &Site) {
    for (file, topic, visible) in
        [("thread", "n49rw", 485 - 10), ("thread-with-downvotes", "1f5mo7", 199 - 5)]
    {
        import(site, &format!("reddit/{file}.json"), &[]).await;
        assert_eq!(summary(site, topic).await.comment_count, visible);
    }
    assert!(top_level(site, "1f5mo7").await[0].dislikes > 0);
    assert!(
        import(site, "reddit/pushshift.jsonl.gz", &["--topic", "all"])
            .await
            .contains("imported: 9146 ")
    );
    assert_eq!(summary(site, "all").await.comment_count, 9146 - 581);
}

pub async fn import_bilibili(site: &Site, topic: &str) {
    let columns =
        ["comment_id=评论ID", "parent_id=父评论ID", "text=内容", "time=发送时间戳", "likes=点赞数"];
    let flags: Vec<_> =
        columns.iter().flat_map(|column| ["--map", column]).chain(["--topic", topic]).collect();
    import(site, "bilibili.csv", &flags).await;
}

async fn bilibili(site: &Site) {
    import_bilibili(site, "video").await;
    assert_eq!(summary(site, "video").await.comment_count, 2944);
    let top = top_level(site, "video").await;
    assert_eq!((&*top[0].comment_id, top[0].likes), ("303897942961", 162_383));
    assert_eq!(
        (top.len(), top.iter().filter(|comment| comment.placeholder).count()),
        (200 + 25, 25)
    );
}

#[tokio::test]
#[ignore = "needs UPTHREAD_REAL_DATA, PostgreSQL and Redis; use tests/run"]
async fn imports_give_the_published_counts_on_both_set_ups() {
    for set_up in [SetUp::Embedded, SetUp::Production] {
        let site = Site::start(set_up).await;
        stack_exchange(&site).await;
        reddit(&site).await;
        bilibili(&site).await;
        site.verify().await;
    }
}
