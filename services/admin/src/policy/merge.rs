//! Joins two people's changes to one file of the policy.
//!
//! `similar` does the three-way merge. Like Git, it calls changes that only touch a conflict. Here a
//! line is a whole setting or phrase, so those are joined too, unless a key would change tables.

use std::{collections::HashSet, ops::Range};

use similar::{Algorithm, DiffTag, MergeResolution, TextMerge, capture_diff_slices};
use upthread_policy::{PolicyFiles, REMOVAL_MODEL, TRAFFIC};

/// A merge has no deadline, so a longer file is not merged.
const MOST_LINES: usize = 300_000;
/// Of the base, in a run of changes that touch.
const MOST_LINES_JOINED: usize = 200;
const MOST_CONFLICTS_NAMED: usize = 100;

/// The conflict of a file that is replaced whole.
const WHOLE_FILE: usize = 0;

#[derive(Debug, PartialEq)]
pub(super) struct Merged {
    /// With our lines wherever there is a conflict. `None` is no file.
    pub text: Option<String>,
    /// The line of their text at which each starts.
    pub conflicts: Vec<usize>,
}

pub(super) fn merge(path: &str, [base, ours, theirs]: [Option<&str>; 3]) -> Merged {
    let whole = |text: Option<&str>, conflicts| Merged { text: text.map(str::to_owned), conflicts };
    if ours == base {
        return whole(theirs, Vec::new());
    }
    if theirs == base || theirs == ours {
        return whole(ours, Vec::new());
    }
    // Two new lists of one name make one list, but two new strategies don't make one strategy.
    let is_list = PolicyFiles::is_word_list(path);
    let is_mergeable = |text: &&str| path != REMOVAL_MODEL && text.lines().count() <= MOST_LINES;
    match [base.or(is_list.then_some("")), ours, theirs].map(|text| text.filter(is_mergeable)) {
        [Some(base), Some(ours), Some(theirs)]
            if path != TRAFFIC || !crosses_experiments([base, ours, theirs]) =>
        {
            merge_lines([base, ours, theirs], is_list)
        }
        _ => whole(ours, vec![WHOLE_FILE]),
    }
}

/// Whether one side edits an experiment whose `key` the other has changed. The edit would then land
/// on another experiment than it was meant for.
fn crosses_experiments(texts: [&str; 3]) -> bool {
    let [base, ours, theirs] = texts.map(|text| Vec::from_iter(text.lines()));
    // A dotted header, such as `[[experiments.arms]]`, is still a part of its experiment.
    let is_start =
        |line: &str| is_header(line) && !line.chars().take_while(|c| *c != ']').any(|c| c == '.');
    let starts: Vec<_> = (0..base.len()).filter(|at| is_start(base[*at])).collect();
    let experiment_at = |line: usize| starts.partition_point(|start| *start <= line);
    let is_key = |at: &usize| base[*at].split('=').next().is_some_and(|name| name.trim() == "key");
    let (ours, theirs) = (hunks(&base, &ours), hunks(&base, &theirs));
    [(&ours, &theirs), (&theirs, &ours)].into_iter().any(|(one, other)| {
        let made: HashSet<_> = one.iter().collect();
        let replaced = one.iter().flat_map(|hunk| hunk.replaces.clone());
        let renamed: HashSet<_> = replaced.filter(is_key).map(experiment_at).collect();
        let edits = other.iter().filter(|hunk| !made.contains(hunk));
        edits.flat_map(Hunk::lines_touched).any(|line| renamed.contains(&experiment_at(line)))
    })
}

fn merge_lines(texts: [&str; 3], is_list: bool) -> Merged {
    // Otherwise whoever adds a line at the end also changes the one before.
    let ended = |text: &str| text.lines().flat_map(|line| [line, "\n"]).collect::<String>();
    let [base, ours, theirs] = texts.map(ended);
    let merge = TextMerge::from_lines(base.as_str(), ours.as_str(), theirs.as_str());
    let (mut text, mut conflicts) = (String::new(), Vec::new());
    for region in merge.regions() {
        let base: Vec<_> = region.base_range().filter_map(|at| merge.base_line(at)).collect();
        let ours: Vec<_> = region.ours_range().filter_map(|at| merge.ours_line(at)).collect();
        let theirs: Vec<_> = region.theirs_range().filter_map(|at| merge.theirs_line(at)).collect();
        text.extend(match region.resolution() {
            MergeResolution::Theirs => theirs,
            MergeResolution::Conflict => {
                join(&base, &ours, &theirs, is_list).unwrap_or_else(|| {
                    conflicts.push(region.theirs_range().start + 1);
                    ours.clone()
                })
            }
            _ => ours,
        });
    }
    conflicts.truncate(MOST_CONFLICTS_NAMED);
    Merged { text: Some(text), conflicts }
}

/// Lines of the base, and what one side has in their place.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Hunk<'a> {
    replaces: Range<usize>,
    lines: &'a [&'a str],
}

/// Both sides' changes, if no line of the base has two.
fn join<'a>(
    base: &'a [&'a str],
    ours: &'a [&'a str],
    theirs: &'a [&'a str],
    is_list: bool,
) -> Option<Vec<&'a str>> {
    if base.len() > MOST_LINES_JOINED {
        return None;
    }
    let (mut ours, mut theirs) = (hunks(base, ours), hunks(base, theirs));
    ours.retain(|our| !theirs.iter().any(|their| their.covers(our)));
    theirs.retain(|their| !ours.iter().any(|our| our.covers(their)));

    let may_follow = |first: &Hunk<'_>, next: &Hunk<'_>| {
        let mut changed = first.lines.iter().chain(&base[first.replaces.clone()]);
        let keeps_tables = is_list || !changed.any(|line| is_header(line)) || next.needs_no_table();
        first.replaces.end < next.replaces.start
            || (first.replaces.end == next.replaces.start && keeps_tables)
    };
    // Where both add lines at one place, theirs go first if they may.
    let in_order = [[&theirs[..], &ours].concat(), [&ours[..], &theirs].concat()].map(|mut all| {
        all.sort_by_key(|hunk| (hunk.replaces.start, hunk.replaces.end));
        all
    });
    let all = in_order.into_iter().find(|all| all.is_sorted_by(may_follow))?;

    let (mut joined, mut reached) = (Vec::new(), 0);
    for Hunk { replaces, lines } in all {
        joined.extend(base[reached..replaces.start].iter().chain(lines));
        reached = replaces.end;
    }
    joined.extend(&base[reached..]);
    Some(joined)
}

fn hunks<'a>(base: &[&'a str], side: &'a [&'a str]) -> Vec<Hunk<'a>> {
    let mut hunks = Vec::new();
    for op in capture_diff_slices(Algorithm::Myers, base, side) {
        let (replaces, lines) = (op.old_range(), &side[op.new_range()]);
        match op.tag() {
            DiffTag::Equal => {}
            // As many lines as there were: each was changed by itself.
            _ if replaces.len() == lines.len() => hunks.extend(
                replaces
                    .zip(lines.chunks(1))
                    .map(|(at, lines)| Hunk { replaces: at..at + 1, lines }),
            ),
            _ => hunks.push(Hunk { replaces, lines }),
        }
    }
    hunks
}

impl Hunk<'_> {
    /// Whether it makes the other's change too, as after a save whose answer was lost.
    fn covers(&self, other: &Self) -> bool {
        let (own, Range { start, end }) = (&self.replaces, &other.replaces);
        let leads = *start == own.start && *end <= own.end && self.lines.starts_with(other.lines);
        let trails = *end == own.end && *start >= own.start && self.lines.ends_with(other.lines);
        // A line that the other deletes may live on in this one.
        let deletes_nothing = other.lines.len() >= other.replaces.len();
        self == other || (deletes_nothing && (leads || trails))
    }

    /// Those of the base that it replaces or, if it only adds to a table, the one before it.
    fn lines_touched(&self) -> Range<usize> {
        let Range { start, end } = self.replaces;
        let adds_to_table = start == end && !self.needs_no_table();
        start.saturating_sub(adds_to_table.into())..end
    }

    /// Whether its lines mean the same in whichever table they follow.
    fn needs_no_table(&self) -> bool {
        let mut lines = self.lines.iter().map(|line| line.trim());
        lines.find(|line| !line.is_empty() && !line.starts_with('#')).is_none_or(is_header)
    }
}

fn is_header(line: &str) -> bool {
    line.trim_start().starts_with('[')
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIST: &str = "words/spam.txt";

    /// Each word stands for a line.
    fn merged(path: &str, texts: [&str; 3]) -> (String, Vec<usize>) {
        let texts = texts.map(|text| text.replace(' ', "\n"));
        let Merged { text, conflicts } = merge(path, texts.each_ref().map(|text| Some(&**text)));
        (text.unwrap().trim_end().replace('\n', " "), conflicts)
    }

    #[test]
    fn changes_to_different_lines_merge_even_if_they_touch() {
        for (texts, wanted) in [
            (["a b c", "A b c", "a b C"], "A b C"),
            (["a b c", "A b c", "a B c"], "A B c"),
            (["a b c", "a c", "a b C"], "a C"),
            (["a b", "a b x", "a b y"], "a b y x"),
            (["a b", "a b x", "a B x"], "a B x"),
            (["a", "a x", "a x y"], "a x y"),
            (["a b c", "a B c", "A B C"], "A B C"),
            (["a b", "A b", "A x y"], "A x y"),
        ] {
            for path in [LIST, TRAFFIC] {
                assert_eq!(merged(path, texts), (wanted.into(), vec![]), "{texts:?}");
            }
        }
    }

    #[test]
    fn a_line_that_both_changed_is_a_conflict_and_the_rest_still_merges() {
        assert_eq!(merged(LIST, ["a b c", "a b X", "A b Y"]), ("A b X".into(), vec![3]));
        assert_eq!(merged(LIST, ["a b c", "a X c", "a c"]), ("a X c".into(), vec![2]));
        assert_eq!(merged(LIST, ["a b", "A", "A B x"]), ("A".into(), vec![1]));
    }

    #[test]
    fn no_key_ends_up_in_another_table() {
        for (texts, wanted) in [
            (["[a] x", "[a] x [b] y", "[a] x [c] z"], "[a] x [c] z [b] y"),
            (["[a] x", "[a] x y", "[a] x [c] z"], "[a] x y [c] z"),
        ] {
            assert_eq!(merged(TRAFFIC, texts), (wanted.into(), vec![]));
        }
        assert_eq!(merged(TRAFFIC, ["d [a] x", "d [a] x y", "d"]).1, [2]);
    }

    #[test]
    fn an_edit_never_lands_on_another_experiment() {
        let (base, replaced) = ("[[e]] key=a 5 [[e]] key=b 6", "[[e]] key=c 5 [[e]] key=b 6");
        for edit in ["[[e]] key=a 50 [[e]] key=b 6", "[[e]] key=a 5 x [[e]] key=b 6"] {
            assert_eq!(merged(TRAFFIC, [base, edit, replaced]), (edit.into(), vec![WHOLE_FILE]));
            assert_eq!(merged(TRAFFIC, [base, replaced, edit]).1, [WHOLE_FILE]);
        }
        let arms =
            ["[[e]] key=a [[e.arms]] 5", "[[e]] key=a [[e.arms]] 9", "[[e]] key=c [[e.arms]] 5"];
        assert_eq!(merged(TRAFFIC, arms).1, [WHOLE_FILE]);
        for (theirs, wanted) in
            [(replaced, "[[e]] key=c 5 [[e]] key=b 60"), ("[[e]] key=b 6", "[[e]] key=b 60")]
        {
            let texts = [base, "[[e]] key=a 5 [[e]] key=b 60", theirs];
            assert_eq!(merged(TRAFFIC, texts), (wanted.into(), vec![]));
        }
    }

    #[test]
    fn a_deletion_a_second_new_strategy_and_a_model_conflict_whole() {
        for (path, texts) in [
            (LIST, [Some("a\n"), None, Some("b\n")]),
            (LIST, [Some("a\n"), Some("b\n"), None]),
            ("strategies/new.toml", [None, Some("a\n"), Some("b\n")]),
            (REMOVAL_MODEL, [Some("a\nb\nc\n"), Some("A\nb\nc\n"), Some("a\nb\nC\n")]),
        ] {
            let wanted = Merged { text: texts[1].map(Into::into), conflicts: vec![WHOLE_FILE] };
            assert_eq!(merge(path, texts), wanted);
        }
        assert_eq!(merge(LIST, [None, Some("a"), Some("b")]).text.unwrap(), "b\na\n");
    }
}
