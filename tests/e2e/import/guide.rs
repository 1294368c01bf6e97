//! Runs the commands of `docs/migrating.md` on sample exports.

use std::{fs, io::Write};

use flate2::{Compression, write::GzEncoder};

use crate::harness::*;

const GUIDE: &str = include_str!("../../../docs/migrating.md");
const DISQUS: &[u8] = include_bytes!("../../../crates/import/tests/samples/disqus.xml");
const WXR: &[u8] = include_bytes!("../../../crates/import/tests/samples/wordpress.xml");
const TABLE: &str =
    "comment_ID\tcomment_post_ID\tcomment_content\tcomment_approved\n20\t7\tCheap\\nflour\tspam\n";

/// What the section's `upthread list` printed.
async fn follow(section: &str, files: &[(&str, &[u8])]) -> String {
    let site = Site::start(SetUp::Embedded).await;
    files.iter().for_each(|(name, bytes)| fs::write(site.path(name), bytes).unwrap());
    let text = GUIDE.split("\n## ").find(|text| text.starts_with(section)).unwrap();
    let mut listed = String::new();
    for command in text.lines().filter_map(|line| line.trim().strip_prefix("upthread ")) {
        let locate = |word: &str| match files.iter().any(|(name, _)| *name == word) {
            true => site.path(word).display().to_string(),
            false => word.to_owned(),
        };
        let words: Vec<_> = command.split(' ').map(locate).collect();
        let printed = site.run(&words.iter().map(String::as_str).collect::<Vec<_>>()).await;
        assert!(printed.succeeded, "{command}: {}", printed.stderr);
        if words[0] == "list" {
            listed += &printed.stdout;
        }
    }
    listed
}

#[track_caller]
fn assert_shows(listed: &str, shown: [&str; 2], hidden: [&str; 3]) {
    assert!(shown.iter().all(|text| listed.contains(text)), "{listed}");
    assert!(!hidden.iter().any(|text| listed.contains(text)), "{listed}");
}

#[tokio::test]
async fn the_guide_takes_a_disqus_site_to_a_ranked_page() {
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(DISQUS).unwrap();
    let listed = follow("From Disqus", &[("disqus.xml.gz", &packed.finish().unwrap())]).await;
    assert_shows(&listed, ["Soak the seeds", "How long?"], ["Cheap", "Never mind", "Salt"]);
}

#[tokio::test]
async fn the_guide_takes_a_wordpress_site_to_a_ranked_page() {
    let files = [("wordpress.xml", WXR), ("wp_comments.tsv", TABLE.as_bytes())];
    let listed = follow("From WordPress", &files).await;
    assert_shows(&listed, ["Ends with", "Thanks"], ["vegan", "Wrong post", "Linked"]);
}
