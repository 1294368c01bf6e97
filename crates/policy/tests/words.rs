#![cfg(test)]

mod common;

use common::{BEST, assert_refused, load};
use upthread_domain::normalise;

const LIST: &str = "words/spam.txt";
const MIB: usize = 1 << 20;

/// Weighs texts against `list`.
fn scales(list: &str) -> impl Fn(&str) -> f64 + use<> {
    let policy = load(&[(LIST, list)]).unwrap();
    move |text| policy.sources().words["spam"].weigh(&normalise(text))
}

fn version(list: impl AsRef<[u8]>) -> u64 {
    load(&[(LIST, list)]).unwrap().sources().words["spam"].version
}

#[test]
fn each_distinct_phrase_counts_once_even_where_they_overlap() {
    let weigh = scales("buy now\t2\nnow\t0.5\nbuy\n微信\t10\n加微信\t100\n信号\t-4\n");
    assert_eq!(weigh("Buy now, BUY\n  ＮＯＷ!"), 3.5);
    assert_eq!(weigh("请加微信号，加微信"), 106.0);
    assert_eq!(weigh("").to_bits(), 0);
    assert_eq!(scales("")("anything").to_bits(), 0);
}

#[test]
fn the_sum_does_not_depend_on_the_order_in_the_text() {
    let weigh = scales("a\t0.1\nb\t0.2\nc\t0.3");
    assert_eq!(weigh("a b c"), weigh("c b a"));
}

#[test]
fn a_script_with_spaces_matches_whole_words_and_others_match_anywhere() {
    for (phrase, text, found) in [
        ("ass", "a classic assassin", false),
        ("ass", "class, ass.", true),
        ("ass", "ass1", false),
        ("ass", "kick_ass", true),
        ("cafe", "café", false),
        ("spam", "spam\u{331}", false),
        ("spam", "❤\u{fe0f}spam", true),
        ("кот", "который", false),
        ("कम", "कमी", false),
        ("바보", "바보야", false),
        ("qq", "加QQ群", true),
        ("qq", "これはqqです", true),
        ("加v", "快加v吧", true),
        ("加v", "加vip", false),
        ("广告", "abc广告def", true),
        ("スパム", "これはｽﾊﾟﾑだ", true),
        ("โง่", "คนโง่มาก", true),
        ("c++", "c++17", true),
        ("c++", "abc++", false),
        ("#ad", "nice#ad", true),
        ("#ad", "#admin", false),
        ("💰", "a💰b", true),
    ] {
        assert_eq!(scales(phrase)(text), f64::from(found), "{phrase} in {text}");
    }
}

#[test]
fn comments_blank_lines_and_equal_repeats_are_skipped() {
    let weigh = scales("# spam words\n#\n\n \t\n#ad\t2\nFree\t\nｆｒｅｅ\t\t1.0\n");
    assert_eq!(weigh("# spam words"), 0.0);
    assert_eq!(weigh("free #ad"), 3.0);
}

#[test]
fn two_spellings_of_a_phrase_count_once_with_the_stronger_weight() {
    for list in ["代开\t1\n代開\t-3\n\u{200b}", "代開\t-3\r代开\t1\r"] {
        assert_eq!(scales(list)("代开，代開"), -3.0);
    }
}

#[test]
fn the_sum_of_huge_weights_is_finite() {
    let weigh = scales("a\t1e308\nb\t1e308\nc\t-1e308\nd\t-1e308");
    assert_eq!((weigh("a b"), weigh("c d")), (f64::MAX, f64::MIN));
    assert!(weigh("a b c d").is_finite());
}

#[test]
fn a_faulty_line_is_refused() {
    assert_refused(LIST, "Free\t2\n\nfree\t3", 3, "weight 2 on line 1 and 3 on line 3");
    for weight in ["1,5", "inf", "NaN", "1e999", "高", "1\t2"] {
        assert_refused(LIST, &format!("# Mine\n广告\t{weight}"), 2, "is not a weight");
    }
    assert_refused(LIST, "a\n\t2", 2, "no phrase before the tab");
    assert_refused(LIST, &"长".repeat(257), 1, "the limit is 256");
    assert!(load(&[(LIST, "长".repeat(256))]).is_ok());
}

#[test]
fn the_version_follows_only_the_phrases_and_weights() {
    let plain = "free\t2\n广告\n";
    let windows = format!("\u{feff}{}", plain.replace('\n', "\r\n"));
    let little: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<_> = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for same in [windows.as_bytes(), &little, &big, "# Why\n广告\t1\nFREE\t2.0\n广告".as_bytes()]
    {
        assert_eq!(version(same), version(plain));
    }
    for other in ["free\t3\n广告", "free\n广告\t2", "free\t2", "free\t2\n广\n告"] {
        assert_ne!(version(other), version(plain), "{other}");
    }
}

#[test]
fn a_hundred_thousand_phrases_are_matched() {
    let han =
        |digit: char| "零一二三四五六七八九".chars().nth(digit as usize - '0' as usize).unwrap();
    let chinese = |n: u32| format!("{n:05}").chars().map(han).chain(['词']).collect::<String>();
    let list: String = (0..50_000).map(|n| format!("word{n} x\n{}\t2\n", chinese(n))).collect();
    let weigh = scales(&list);
    assert_eq!(weigh(&format!("word7 x word49999 x word50000 x，{}", chinese(31_415))), 4.0);
    assert_eq!(weigh(&list), 150_000.0);
}

#[test]
fn a_long_text_in_which_every_phrase_ends_everywhere_is_quick() {
    let list: String = (1..=256).map(|length| "哈".repeat(length) + "\n").collect();
    let policy = load(&[(LIST, list)]).unwrap();
    assert_eq!(policy.sources().words["spam"].weigh(&"哈".repeat(500_000)), 256.0);
}

#[test]
fn the_size_and_number_of_lists_are_limited() {
    let padding = |bytes: usize| format!("# {}", "x".repeat(bytes - 2));
    let refusal = |path, bytes| load(&[(path, padding(bytes))]).unwrap_err();
    assert!(refusal(LIST, 8 * MIB + 1).ends_with("the limit of 8 MiB"));
    assert!(refusal("models.toml", MIB / 4 + 1).ends_with("the limit of 256 KiB"));

    let paths: Vec<_> = (10..50).map(|number| format!("words/w{number}.txt")).collect();
    let lists = |count: usize, text: &str| {
        load(&paths[..count].iter().map(|path| (path.as_str(), text)).collect::<Vec<_>>())
    };
    assert!(lists(32, "a").is_ok());
    assert_eq!(
        lists(40, "a").unwrap_err(),
        "words/w42.txt: there are more than 32 word lists; merge some"
    );
    assert!(lists(4, &padding(8 * MIB)).is_ok());
    assert!(lists(5, &padding(8 * MIB)).unwrap_err().contains("more than 32 MiB in all"));
}

#[test]
fn a_list_needs_a_name_that_a_formula_can_write() {
    assert!(load(&[("words/广告_2.txt", "a"), (BEST, "score = 'words.广告_2'")]).is_ok());
    assert!(load(&[("words/bad-words.txt", "a")]).unwrap_err().contains("letters, digits and `_`"));
    assert!(load(&[("words/spam.csv", "a")]).unwrap_err().contains("`words/NAME.txt`"));
}

#[test]
fn a_list_that_does_not_exist_is_refused_wherever_it_is_read() {
    assert_refused(BEST, "score = '''1 +\nwords.spam'''", 2, "unknown word list `spam`");
    assert_refused(BEST, "score = 1\nrerank = 'words.spam'", 2, "none is defined");
    assert_refused(BEST, "score = 1\n[terms]\nunread = 'words.spam'", 3, "unknown word list");
    let error = load(&[(LIST, "a"), (BEST, "score = 'words.spma'")]).unwrap_err();
    assert!(error.ends_with("did you mean `spam`?"), "{error}");
}

#[test]
fn a_faulty_list_is_reported_only_in_its_own_file() {
    let model = "[models.m]\naddress = 'http://localhost:1'\ninputs = ['words.spam']";
    let files = [(LIST, "a\tb"), (BEST, "score = 'words.spam'"), ("models.toml", model)];
    let error = load(&files).unwrap_err();
    assert!(error.starts_with("words/spam.txt:1: ") && error.lines().count() == 1, "{error}");
}

#[test]
fn a_strategy_s_version_follows_only_the_lists_that_its_score_reads() {
    let version = |spam, praise| {
        let strategy = "score = '-words.spam'\nrerank = 'words.praise'";
        let policy = load(&[(LIST, spam), ("words/praise.txt", praise), (BEST, strategy)]).unwrap();
        policy.strategy("best").unwrap().version.clone()
    };
    assert_eq!(version("a", "b"), version("# Why\nA", "c"));
    assert_ne!(version("a", "b"), version("a\t2", "b"));
}
