//! A/B tests of hot lists.

use tonic::Code;
use v1::draft_traffic_request::{Change, Start};

use super::*;

on_both!(
    readers_are_split_and_reported_as_they_are_for_strategies,
    only_an_edit_of_an_arm_ends_the_phase,
);

/// `most` lists a, b, c, and `least` the reverse.
const BOARDS: &str = "[boards.most]\nof = 'topics'\nscore = 'views'\n\
    [boards.least]\nof = 'topics'\nwindow = '24h'\nscore = '10 - views'\n\
    [boards.users]\nof = 'users'\n";

fn traffic(control: f64) -> String {
    format!(
        "default = 'best'\n[[experiments]]\nkey = 'x'\n\
         arms = [{{ board = 'most', weight = {control} }}, {{ board = 'least', weight = {} }}]\n",
        1.0 - control
    )
}

fn for_user(user: &str) -> v1::ListEntriesRequest {
    v1::ListEntriesRequest { user_id: user.into(), ..list("most") }
}

fn shown(user: &str, page: &v1::ListEntriesResponse) -> v1::Event {
    let page =
        v1::ListCommentsResponse { serving_id: page.serving_id.clone(), ..Default::default() };
    seen(user, &page).in_topic("")
}

async fn set_up(site: &Site, control: f64) {
    site.set_boards(BOARDS).await;
    site.edit("traffic.toml", &traffic(control)).await;
    site.publish(["a", "a", "a", "b", "b", "c"].map(|id| view("", "", 9.0).in_topic(id))).await;
    site.server.shows("most", &[("a", 3.0), ("b", 2.0), ("c", 1.0)]).await;
    site.server.shows("least", &[("c", 9.0), ("b", 8.0), ("a", 7.0)]).await;
}

async fn report_of(site: &Site, phase: i32) -> v1::GetReportResponse {
    let request = v1::GetReportRequest { experiment: "x".into(), phase, ..Default::default() };
    site.server.experiments().get_report(request).await.unwrap().into_inner()
}

async fn readers_are_split_and_reported_as_they_are_for_strategies(site: Site) {
    set_up(&site, 0.5).await;
    // With one seed, an experiment on comments has the same buckets, and takes nobody away.
    let comments = "[[experiments]]\nkey = 'y'\nseed = 'x'\n\
        arms = [{ strategy = 'top', weight = 0.5 }, { strategy = 'hot', weight = 0.5 }]";
    site.edit("traffic.toml", &(traffic(0.5) + comments)).await;

    let (mut sizes, mut events) = ([0, 0], Vec::new());
    for n in 0..24 {
        let id = format!("r{n}");
        let (user, visitor) = if n % 2 == 0 { (&*id, "") } else { ("", &*id) };
        let request = v1::ListEntriesRequest { visitor_id: visitor.into(), ..for_user(user) };
        let page = site.server.entries(request).await.unwrap();
        let assignment = page.assignment.clone().unwrap();
        let on_comments = site.page(request_for(&id, "")).await.assignment.unwrap();
        assert_eq!((assignment.arm, assignment.bucket), (on_comments.arm, on_comments.bucket));
        let arm = assignment.arm as usize;
        assert_eq!((&*page.board, members(&page)[0].1), [("most", "a"), ("least", "c")][arm]);

        let (user_id, serving_id) = (user.into(), page.serving_id.clone());
        let visit = v1::ViewEvent { user_id, serving_id, dwell_seconds: 1.0, ..Default::default() };
        let visit = event(v1::event::Kind::View(visit)).with_id(&id);
        events.push(if n % 3 == 0 { visit } else { shown(user, &page) }.with_visitor(visitor));
        if arm == 1 {
            events.push(like("", &format!("u{n}")).with_visitor(visitor));
            events.push(like("", &id).in_topic("other"));
        }
        sizes[arm] += 1;
    }
    site.publish(events).await;

    // None of these is in the experiment, and their exposures are taken all the same.
    for request in [
        list("most"),
        v1::ListEntriesRequest { board: "least".into(), ..for_user("ann") },
        v1::ListEntriesRequest { period: "all".into(), ..for_user("ann") },
    ] {
        let page = site.server.entries(request.clone()).await.unwrap();
        assert_eq!((&page.board, &page.assignment), (&request.board, &None));
        site.publish([shown("ann", &page)]).await;
    }

    let report = report_of(&site, 0).await;
    let arms = report
        .arms
        .iter()
        .map(|arm| (&*arm.strategy, arm.users, arm.metrics["likes_per_user"].mean));
    assert_eq!(Vec::from_iter(arms), [("most", sizes[0], 0.0), ("least", sizes[1], 1.0)]);
    assert!(report.details.unwrap().of_hot_lists);
    let printed = site.run(&["report"]).await.stdout;
    assert!(printed.contains("x gets 100.0% of readers.\ny gets 100.0% of readers."), "{printed}");
}

async fn only_an_edit_of_an_arm_ends_the_phase(mut site: Site) {
    set_up(&site, 0.5).await;
    let early = site.server.entries(for_user("ann")).await.unwrap();
    let unrelated = BOARDS.replace("'views'", "'(views)'\ndescription = 'Most read'");
    site.set_boards(&format!("hidden = ['z']\n{unrelated}period = 'week'")).await;
    site.restart().await;
    site.publish([shown("ann", &early)]).await;
    assert_eq!(report_of(&site, 0).await.phase, 1);

    let text = BOARDS.replace("10 - views", "20 - views");
    let edit =
        v1::PolicyFile { path: "boards.toml".into(), text: text.clone(), ..Default::default() };
    let request = v1::PreviewPhasesRequest { edits: vec![edit], revision: 0 };
    let preview = site.server.experiments().preview_phases(request).await.unwrap().into_inner();
    assert_eq!(
        preview.endings[0].summary,
        "x starts again as phase 2: the hot list least changes."
    );
    site.set_boards(&text).await;
    for (phase, readers) in [(1, 1), (2, 0)] {
        let report = report_of(&site, phase).await;
        assert_eq!(report.arms.iter().map(|arm| arm.users).sum::<i32>(), readers);
    }
}

#[tokio::test]
async fn a_walk_stays_on_the_board_where_it_began() {
    let site = Site::start(SetUp::Embedded).await;
    set_up(&site, 0.0).await;
    let page = async |board: &str, user: &str, token: &str| {
        let (board, page_token) = (board.into(), token.into());
        let request = v1::ListEntriesRequest { board, page_token, page_size: 1, ..for_user(user) };
        site.server.entries(request).await
    };
    let first = page("most", "ann", "").await.unwrap();
    let second = page("most", "ann", &first.next_page_token).await.unwrap();
    assert_eq!((members(&first), members(&second)), (vec![(1, "c")], vec![(2, "b")]));
    assert_eq!(second.serving_id, first.serving_id);

    // A reader who signs in halfway keeps the control, and so is in no arm.
    let anonymous = page("most", "", "").await.unwrap();
    let signed_in = page("most", "ann", &anonymous.next_page_token).await.unwrap();
    assert_eq!((&*signed_in.board, signed_in.assignment), ("most", None));

    let printed = site.run(&["board", "most", "--visitor", "v", "--limit", "1"]).await.stdout;
    assert!(printed.starts_with("least (24h): 1 of 3 (experiment x, arm 1, bucket "), "{printed}");
    let printed = site.run(&["board", "most", "--user", "ann", "--explain", "c"]).await.stdout;
    assert!(
        printed.starts_with("c on least (24h) (experiment x") && printed.contains("number 1 of 3"),
        "{printed}"
    );

    site.edit("traffic.toml", "default = 'best'").await;
    for board in ["most", "least"] {
        let last = page(board, "ann", &second.next_page_token).await.unwrap();
        assert_eq!((members(&last), &*last.next_page_token), (vec![(3, "a")], ""));
        assert_eq!((&*last.board, last.assignment), ("least", None));
    }
    for (board, user, token) in [
        ("users", "ann", &*first.next_page_token),
        ("most", "ann", &first.next_page_token.replace("least.", "users.")),
        ("most", "ann", &first.next_page_token.replace("least.", "most.")),
        ("most", "ann", "most.least."),
        ("most", &"u".repeat(300), ""),
    ] {
        assert_eq!(
            page(board, user, token).await.unwrap_err().code(),
            Code::InvalidArgument,
            "{token}"
        );
    }
}

#[tokio::test]
async fn shipping_gives_the_control_the_winners_settings() {
    let site = Site::start(SetUp::Embedded).await;
    set_up(&site, 0.5).await;
    let save = async |key: &str, change| {
        let request = v1::DraftTrafficRequest { experiment: key.into(), change: Some(change) };
        let draft = site.server.experiments().draft_traffic(request).await.unwrap().into_inner();
        let edits: Vec<_> = draft.edit.into_iter().chain(draft.boards_edit).collect();
        let count = edits.len();
        let request = v1::SavePolicyRequest { edits, etag: draft.etag, ..Default::default() };
        site.server.policy().save_policy(request).await.unwrap();
        count
    };
    assert_eq!(save("x", Change::Ship("most".into())).await, 1);
    let (control, challenger) = ("most".into(), "least".into());
    let start =
        Start { control, challenger, coverage: 1.0, of_hot_lists: true, interleaved: false };
    save("y", Change::Start(start)).await;
    assert!(site.server.entries(for_user("ann")).await.unwrap().assignment.is_some());

    assert_eq!(save("y", Change::Ship("least".into())).await, 2);
    site.server.shows("most", &[("c", 9.0), ("b", 8.0), ("a", 7.0)]).await;
    assert_eq!(site.server.entries(for_user("ann")).await.unwrap().assignment, None);
    assert_eq!(site.page(request("")).await.strategy, "best");
}
