//! A second import mends the first.

use super::import_with;
use crate::harness::*;

on_both!(a_corrected_file_corrects_parents_times_and_authors, ids_and_likes_update_only_the_likes);

async fn import(site: &Site, text: &str, flags: &[&str]) {
    let printed = import_with(site, "x.csv", text, &[&["--topic=t"], flags].concat()).await;
    assert!(printed.succeeded, "{}", printed.stderr);
}

async fn a_corrected_file_corrects_parents_times_and_authors(site: Site) {
    let file = |likes| {
        format!(
            "comment_id,parent_id,author_id,time,likes,text\na,-1,9,2024-01-01 12:00,{likes},one\n\
             r,a,bo,2024-01-01 13:00,0,two\nb,-1,cy,2024-01-01 14:00,1,three\n"
        )
    };
    import(&site, &file(5), &["--missing-parents"]).await;
    assert_eq!(site.order("top").await, ["-1"]);
    site.publish([post("b").saying("edited"), tally("b", 2, 0)]).await;

    // Earlier times, then later ones.
    for (zone, time, likes) in [("+08:00", "04:00", 6), ("-05:00", "17:00", 7)] {
        import(&site, &file(likes), &["--top-level=-1", "--guest=9", "--time-zone", zone]).await;
        let [a, b] = &site.replies("").await[..] else { panic!("not two at the top level") };
        let created = a.create_time.unwrap().to_string();
        assert_eq!((a.likes, &*a.author_id, &created[11..16]), (likes, "", time));
        assert_eq!((&*b.text, b.likes, &*b.author_id), ("edited", 2, "cy"));
        assert_eq!(ids(&site.replies("a").await), ["r"]);
    }
    site.verify().await;
}

async fn ids_and_likes_update_only_the_likes(site: Site) {
    let full = "comment_id,author_id,time,likes,dislikes,text\na,ann,2024-01-01,1,2,one\nb,bo,2024-01-01,3,0,two";
    import(&site, full, &[]).await;
    import(&site, "comment_id,likes\na,9\nunknown,50", &[]).await;
    let list = site.replies("").await;
    assert_eq!(ids(&list), ["a", "b"]);
    assert_eq!((list[0].likes, list[0].dislikes, &*list[0].text), (9, 2, "one"));

    import(&site, "comment_id,status\nb,spam", &[]).await;
    assert_eq!(site.order("top").await, ["a"]);
}
