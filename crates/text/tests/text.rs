#![cfg(test)]

use upthread_text::{
    DuplicateKey, Sketch, count_invisible, count_links, count_words, normalise, normalise_phrase,
    variants,
};

fn key(text: &str) -> DuplicateKey {
    DuplicateKey::of(&normalise(text))
}

fn sketch(text: &str) -> Sketch {
    Sketch::of(text, &normalise(text))
}

fn holds(text: &str, phrase: &str) -> bool {
    variants(&normalise(text)).iter().any(|variant| variant.contains(&normalise_phrase(phrase)))
}

#[test]
fn disguises_are_seen_through() {
    for (text, plain) in [
        (" ＳＴＲＡßE\u{3000}\n ﬁn ", "strasse fin"),
        ("chan\u{200b}n\u{ad}e\u{2060}l\u{feff}\u{e0041}", "channel"),
        ("here’s “it” — here&#x27;s&nbsp;&quot;it&quot;", "here's \"it\" - here's \"it\""),
        ("check <B>out</B><br/>m<i></i>y chan<!-- x -->nel", "check out my channel"),
        ("**check** _out_ ~~my~~ `chan`**nel**", "check out my channel"),
        ("c\u{336}h\u{336}e\u{336}c\u{336}k\u{336} 𝐨𝐮𝐭 ᴍʏ", "check out my"),
        ("ch\u{435}ck \u{3bf}ut my \u{441}h\u{430}nnel", "check out my channel"),
        ("купи д\u{65}шево", "купи дешево"),
        ("代開發票", "代开发票"),
        ("[my channel](https://a.example)", "my channel"),
    ] {
        assert_eq!(normalise_phrase(text), plain, "{text}");
    }
}

#[test]
fn what_only_looks_like_a_disguise_is_left_alone() {
    for text in [
        "vec<string> and a<b and c>d",
        "2*3*4 and 2**3**4",
        "f**k this s**t",
        "snake_case_name",
        "~5 or ~6",
        "сор и мусор",
        "α = 0.05 is usual",
        "ılık café",
        "at&t",
        "[原神_哇][原神_哇]",
    ] {
        assert_eq!(normalise(text), text);
    }
}

#[test]
fn a_phrase_is_found_across_marks_but_not_across_a_pause() {
    for (text, phrase, found) in [
        ("加 我 微 信", "加我微信", true),
        ("请加.我.微.信吧", "加我微信", true),
        ("加❤️我❤️微❤️信", "加我微信", true),
        ("加我！微信", "加我微信", true),
        ("快来参加 我微信没电了", "加我微信", false),
        ("他没参加，我微信问过", "加我微信", false),
        ("金，木，水", "金木水", false),
        ("check out! my chan!nel", "check out my", true),
        ("my chan!nel", "my channel", true),
        ("check.out.my-channel", "check out my channel", true),
        ("time to check out. My channel is off", "check out my channel", false),
        ("<a href=\"https://doi.org/1\">a paper</a>", "doi.org", true),
        ("<b title='make money fast'>hi</b>", "make money fast", true),
    ] {
        assert_eq!(holds(text, phrase), found, "{phrase} in {text}");
    }
}

#[test]
fn no_added_mark_or_invisible_character_makes_a_new_text() {
    for text in ["Let the dough rest 1.5 hours", "加我微信", "thanks", ":)", "!", "👍"] {
        for at in (0..=text.len()).filter(|at| text.is_char_boundary(*at)) {
            for added in ["!", "！", "\u{200b}", "\u{fe0f}", "\u{202e}"] {
                let changed = [&text[..at], added, &text[at..]].concat();
                assert_eq!(key(&changed), key(text), "{changed}");
                assert!(holds(&changed, text), "{changed}");
            }
        }
    }
}

#[test]
fn texts_that_say_different_things_are_no_duplicates() {
    for (one, other) in [
        ("+1", "-1"),
        ("1.5", "15"),
        ("c#", "c"),
        ("5%", "5"),
        ("nice 👍", "nice 👎"),
        (":)", ":("),
        ("<img src=\"/a.png\">", "<img src=\"/b.png\">"),
        ("[this](https://a.example)", "[this](https://b.example)"),
    ] {
        assert_ne!(key(one), key(other), "{one} and {other}");
    }
}

#[test]
fn a_text_that_shows_nothing_is_blank() {
    for text in ["\u{200b}\u{200b}", " \n", "<p>&nbsp;</p>", "\u{3164}\u{2800}"] {
        assert_eq!(key(text).text, "");
        assert_eq!(count_invisible(text, &normalise(text)), text.chars().count());
    }
    assert_eq!(count_invisible("a \u{200b}b", "a b"), 1);
}

#[test]
fn words_are_counted_without_links_mentions_or_emoji() {
    for (text, words) in [
        ("Don't over-proof it: 3.5 hours is enough.", 7),
        ("面团发酵三个半小时就够了", 7),
        ("哈哈哈哈哈哈哈哈", 1),
        ("好", 1),
        ("[doge][笑哭][原神_哇] :smile: 👍🏽 ❤️ !!!", 0),
        ("@ann https://a.example/b-c www.b.example b23.tv/x", 0),
        ("<img src=\"/uploads/a.png\">", 0),
        ("see [this page](https://a.example/b)", 3),
        ("[not an emoji]", 3),
        ("看https://a.example/b这个视频", 3),
    ] {
        assert_eq!(count_words(&normalise(text)), words, "{text}");
    }
}

#[test]
fn each_link_counts_once() {
    for (text, links) in [
        ("看HTTPS://www.a.example和http://b.example, www.c.example. Awww.no http:// none", 3),
        ("<a href=\"http://a.example\">http://a.example</a> <a href='http://b.example'>b</a>", 2),
        ("[http://a.example](http://a.example) [b](http://b.example)", 2),
    ] {
        assert_eq!(count_links(&normalise(text)), links, "{text}");
    }
}

#[test]
fn small_changes_leave_texts_alike_and_a_shared_subject_does_not() {
    let english = "Let the dough rest overnight in the fridge for a better crust";
    let chinese = "面团放在冰箱里醒发一整夜，烤出来的外皮会更脆";
    for (one, other, expected) in [
        (
            english,
            "let the dough rest overnight in the fridge for a better crust 😀 www.a.example",
            1.0..1.1,
        ),
        (english, "Let your dough rest overnight in the fridge for a better crust lol", 0.8..1.0),
        (english, "My dough never rises in the fridge, so I leave it out", 0.0..0.35),
        (english, &format!("> {english}\n\nThat never worked for me"), 0.0..0.1),
        (chinese, "面团放在冰箱里醒发一晚上，烤出来的外皮会更脆哦", 0.75..1.0),
        (chinese, "我的面团在冰箱里从来发不起来", 0.0..0.35),
        ("thank you", "thank you all", 0.0..0.1),
    ] {
        let similarity = sketch(one).similarity(&sketch(other));
        assert!(expected.contains(&similarity), "{other}: {similarity}");
    }
}

#[test]
fn bands_and_signatures_find_near_copies_of_any_length() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut found, mut mistaken) = ([0; 2], [0; 2]);
    for length in (10..1000).step_by(10) {
        let mut word = || (0..5).map(|_| random.lowercase()).collect::<String>();
        let [words, unrelated]: [Vec<_>; 2] =
            [(); 2].map(|()| (0..length).map(|_| word()).collect());
        let mut copy = words.clone();
        copy.iter_mut().step_by(20).for_each(|old| *old = word());
        let [original, copy, unrelated] =
            [words, copy, unrelated].map(|all| sketch(&all.join(" ")));
        assert!((0.8..1.0).contains(&original.similarity(&copy)), "{length} words");
        assert_eq!(Sketch::from_bytes(&original.to_bytes()), original);
        for (counts, other) in [(&mut found, copy), (&mut mistaken, unrelated)] {
            counts[0] +=
                u32::from(other.bands().iter().any(|band| original.bands().contains(band)));
            counts[1] += u32::from(other.signature().resembles(original.signature()));
        }
    }
    assert!(found.iter().all(|count| *count >= 97) && mistaken == [0; 2], "{found:?} {mistaken:?}");
}

#[test]
fn any_mixture_of_markup_and_scripts_is_read_within_bounds() {
    let pieces = "<|>|</|<b>|<a href=|<!--|-->|[|]|](http|)|*|**|_|`|~~|&|&#x|;|amp|@|:|www.|/|.|!| |\n|\
                  a|1|é|\u{301}|\u{200b}|я|о|α|ᴀ|發|加|ก|ﷺ|İ|👍|\0";
    let (pieces, mut random): (Vec<_>, _) =
        (pieces.split('|').collect(), fastrand::Rng::with_seed(2));
    for _ in 0..5000 {
        let text: String =
            (0..random.usize(..30)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let normalised = normalise(&text);
        assert!(normalised.lines().count() <= 3 && variants(&normalised).len() <= 4, "{text:?}");
        assert!(count_words(&normalised) + count_links(&normalised) <= normalised.len());
        assert!(count_invisible(&text, &normalised) <= text.chars().count());
        assert!(key(&text).text.len() <= normalised.len());
        assert!([0.0, 1.0].contains(&sketch(&text).similarity(&sketch(&text))));
    }
}
