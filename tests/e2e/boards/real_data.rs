use std::collections::{BTreeMap, HashMap};

use super::*;
use crate::real_data::{dump_rows, import};

const BOARD: &str = "[boards.all]\nof = 'users'\n[rules]\ntopic.points = 5\ncomment.points = 3\ncomment_received.points = 1\nlike_received.points = 10";

/// Straight from the XML.
fn independent_count() -> BTreeMap<String, f64> {
    let posts =
        dump_rows("Posts").into_iter().filter(|post| ["1", "2"].contains(&&*post["PostTypeId"]));
    let posts: HashMap<_, _> = posts.map(|post| (post["Id"].clone(), post)).collect();
    let owner = |post: &String| posts.get(post).map(|post| post.get("OwnerUserId"));
    let mut points = BTreeMap::new();
    let mut pay = |user: Option<&String>, amount| {
        user.into_iter().for_each(|user| *points.entry(user.clone()).or_default() += amount)
    };

    let comments = dump_rows("Comments");
    let answers = posts
        .values()
        .filter_map(|post| Some((post.get("OwnerUserId"), owner(post.get("ParentId")?)?)));
    for (author, answered) in answers
        .chain(comments.iter().filter_map(|one| Some((one.get("UserId"), owner(&one["PostId"])?))))
    {
        if author != answered {
            pay(author, 3.0);
            pay(answered, 1.0);
        }
    }
    posts
        .values()
        .filter(|post| post["PostTypeId"] == "1")
        .for_each(|question| pay(question.get("OwnerUserId"), 5.0));
    dump_rows("Votes")
        .iter()
        .filter(|vote| vote["VoteTypeId"] == "2")
        .for_each(|vote| pay(owner(&vote["PostId"]).flatten(), 10.0));
    points
}

#[tokio::test]
#[ignore = "needs UPTHREAD_REAL_DATA, PostgreSQL and Redis; use tests/run"]
async fn the_stack_exchange_dump_gives_the_board_that_counting_it_does() {
    let expected = independent_count();
    println!("{} contributors, with {} points", expected.len(), expected.values().sum::<f64>());
    for set_up in [SetUp::Embedded, SetUp::Production] {
        let site = Site::start(set_up).await;
        site.set_boards(BOARD).await;
        import(&site, "stackexchange-beer", &[]).await;
        site.settle().await;
        let board = site.server.board("all").await;
        assert!(board.len() > 500 && board.is_sorted_by(|a, b| a.1 >= b.1));
        assert_eq!(BTreeMap::from_iter(board), expected);
    }
}
