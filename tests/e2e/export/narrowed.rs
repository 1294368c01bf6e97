//! One topic, one user, and the table of comments.

use super::*;

on_both!(
    a_topic_moves_to_a_new_id_with_its_scores_views_and_points,
    a_users_export_has_all_of_theirs_and_nothing_of_others,
    long_texts_come_whole_in_pages_that_a_stock_client_takes,
    the_table_has_counts_and_keeps_formulas_from_a_spreadsheet,
);

const LONG: &str = "A text that is long enough to be a duplicate in another topic";

async fn a_topic_moves_to_a_new_id_with_its_scores_views_and_points(site: Site) {
    site.publish([
        titled(TOPIC, "Noodles"),
        post("a").by("ann").saying(LONG),
        post("b").by("bo").saying("Thanks a lot"),
        post("b").by("bo").saying("Thanks, a lot!"),
        reply("c", "a").by("troll").saying("Something rude"),
        post("elsewhere").by("cy").saying("Not in this topic").in_topic("other"),
        standing("troll", Standing::Banned),
        view("ann", "s", 30.0),
        view("bo", "s2", 30.0),
        view("cy", "s3", 30.0).in_topic("noodles"),
    ])
    .await;
    site.publish(["bo", "cy", "dee"].map(|user| like("a", user))).await;
    site.comes_to_rest().await;
    let (pages, points) =
        (site.tree(TOPIC, "", "best").await, site.standings("all-time", "").await);

    let export = site.export(&["--topic", TOPIC]).await;
    assert!(!export.contains("elsewhere") && export.contains("STANDING_BANNED"));
    site.import_text(&export, &["--topic", "noodles"]).await;
    site.publish([purge("")]).await;
    site.comes_to_rest().await;
    assert_same(&pages, &site.tree("noodles", "", "best").await, "the pages");
    assert_eq!(site.standings("all-time", "").await, points);
    let hot = site.standings("trending", "").await;
    assert!(hot.len() == 1 && hot[0].0 == "noodles" && hot[0].1 > 4.0, "{hot:?}");
    assert_eq!(site.sql("SELECT topic_id FROM views").await, ["noodles"; 3]);

    // Doing it all again must not carry the purge over, and a mistyped id must not pass for a topic.
    let again =
        site.try_import(&site.export(&["--topic", TOPIC]).await, &["--topic", "noodles"]).await;
    assert!(!again.succeeded && again.stderr.contains("purges a whole topic"), "{}", again.stderr);
    assert!(!site.run(&["export", "--topic", "nodles"]).await.succeeded);
    let slip = event(v1::event::Kind::Purge(v1::PurgeEvent { comment_id: Some(String::new()) }));
    let rejections = site.try_publish([slip.in_topic("noodles")]).await.rejections;
    assert_eq!(rejections[0].field, "purge.comment_id");
    assert_same(&pages, &site.tree("noodles", "", "best").await, "the pages");
}

async fn a_users_export_has_all_of_theirs_and_nothing_of_others(site: Site) {
    let experiment = "default = 'best'\n[[experiments]]\nkey = 'x'\nkind = 'interleaving'\narms = [{ strategy = 'top' }, { strategy = 'newest' }]";
    site.edit("traffic.toml", experiment).await;
    let essay = "word ".repeat(20_000);
    site.publish([
        user("ann", |user| user.name = Some("Ann Other".into())),
        topic_author("ann"),
        post("mine").by("ann").saying(&essay),
        post("held").by("ann").saying("Still waiting").pending(),
        post("theirs").by("secret-bo").saying("A secret text"),
        like("mine", "secret-bo").via("secret-phone", ""),
        like("theirs", "ann").via("phone", "home"),
        report("theirs", "ann", false),
        tie("ann", Tie::Follow, "cy"),
        tie("secret-bo", Tie::Block, "ann"),
        award("ann", "code_review", |_| ()),
        view("ann", "s1", 30.0),
        view("secret-bo", "s2", 30.0),
    ])
    .await;
    site.publish([seen("ann", &site.page(request_for("ann", "")).await)]).await;
    let adjustment = json!({"userId": "ann", "points": 1, "reason": "For the meet-up"});
    site.call("BoardAdminService/AdjustPoints", adjustment).await;
    site.comes_to_rest().await;

    let export = site.export(&["--user", "ann"]).await;
    for text in [&essay, "Ann Other", "Still waiting", "KIND_FOLLOW", "For the meet-up"] {
        assert!(export.contains(text), "{text:.30}");
    }
    for kind in ["user", "topic", "comment", "vote", "report", "relation", "award", "exposure"] {
        assert!(lines(&export).iter().any(|line| line.get(kind).is_some()), "{kind}");
    }
    // Every table that names her is there, as events or as rows.
    for table in [
        "views",
        "user_entries",
        "weeks",
        "devices",
        "actions",
        "received",
        "audit",
        "enrolments",
        "picks",
        "recent_origins",
    ] {
        assert!(export.contains(&format!("\"table\":\"{table}\"")), "{table}");
    }
    // An action names whom it was done to, as her ledger does.
    let others = export.lines().filter(|line| !line.contains("\"table\":\"actions\""));
    assert_eq!(others.filter(|line| line.contains("secret")).count(), 0);
    site.import_text(&export, &[]).await;

    // Neither a new export nor an old one brings anything of her back.
    site.publish([standing("ann", Standing::Erased)]).await;
    assert!(!site.export(&[]).await.contains("word word"));
    site.comes_to_rest().await;
    site.import_text(&export, &[]).await;
    let left = lines(&site.export(&["--user", "ann"]).await);
    assert_eq!(
        (left.len(), &left[1]["user"]["standing"]),
        (3, &json!("STANDING_ERASED")),
        "{left:?}"
    );
    site.comes_to_rest().await;
    assert_eq!(site.export(&[]).await.matches("\"ann\"").count(), 1);
}

async fn long_texts_come_whole_in_pages_that_a_stock_client_takes(site: Site) {
    let text = |n| format!("{n:02} ").repeat(80_000);
    for n in 0..24 {
        site.publish([post(&format!("c{n}")).saying(&text(n))]).await;
    }
    // Its limit for an answer is the usual 4 MiB.
    let mut client =
        v1::export_service_client::ExportServiceClient::new(site.server.channel.clone());
    let (mut request, mut texts) = (v1::ListChangesRequest::default(), Vec::new());
    loop {
        let page = client.list_changes(request.clone()).await.unwrap().into_inner();
        texts.extend(page.events.into_iter().map(|event| match event.kind {
            Some(v1::event::Kind::Comment(comment)) => comment.text,
            other => panic!("{other:?}"),
        }));
        request.cursor = page.cursor;
        if !page.has_more {
            break;
        }
    }
    assert!(texts.into_iter().eq((0..24).map(text)));
    for flags in [&[][..], &["--csv"]] {
        let export = site.export(flags).await;
        assert!((0..24).all(|n| export.matches(&text(n)).count() == 1));
    }
}

async fn the_table_has_counts_and_keeps_formulas_from_a_spreadsheet(site: Site) {
    site.publish([
        post("a").by("ann").saying("first").at(60),
        post("a").by("ann").saying("=1+1, \"two\"\nlines").at(120),
        reply("b", "a").by("@bo").saying("Held\0\n\\.\nback").pending().at(180),
        post("erased").by("cy").saying("Gone"),
        like("a", "bo"),
        tally("a", 4, 2),
        like("never posted", "bo"),
        report("a", "bo", false),
        standing("cy", Standing::Erased),
        status("", v1::Status::Pending),
    ])
    .await;
    assert_eq!(
        site.export(&["--csv"]).await,
        "topic_id,comment_id,parent_id,author_id,time,edit_time,status,topic_status,author_banned,pinned,likes,dislikes,reply_count,reports,impressions,text
t,a,,ann,1970-01-01T00:01:00Z,1970-01-01T00:02:00Z,visible,pending,false,false,5,2,0,1,0,\"'=1+1, \"\"two\"\"\nlines\"
t,b,a,'@bo,1970-01-01T00:03:00Z,,pending,pending,false,false,0,0,0,0,0,\"Held\u{fffd}\n\\. \nback\"
"
    );
    let verbatim = site.export(&["--csv", "--verbatim", "--user", "ann"]).await;
    assert!(verbatim.ends_with(",\"=1+1, \"\"two\"\"\nlines\"\n"), "{verbatim}");
}
