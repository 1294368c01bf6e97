//! Team-draft interleaving: two rankings take turns to put their best remaining comment on the page.

use std::{collections::HashSet, hash::Hash};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pick {
    /// 0 for the control, 1 for the challenger.
    pub side: usize,
    /// The comment's position in that side's ranking.
    pub position: usize,
    /// False if the other side would have picked the same, or had nothing left. A like of it then
    /// says nothing about which is better.
    pub credited: bool,
}

/// Up to `size` different comments. `seed` decides which side goes first in each round.
pub fn team_draft<T: Eq + Hash>(rankings: [&[T]; 2], size: usize, seed: &[u8]) -> Vec<Pick> {
    let (mut picks, mut taken) = (Vec::new(), HashSet::new());
    let (mut next, mut credits) = ([0; 2], [0_u64; 2]);
    while picks.len() < size {
        let wishes = [0, 1].map(|side| {
            while rankings[side].get(next[side]).is_some_and(|wish| taken.contains(wish)) {
                next[side] += 1;
            }
            rankings[side].get(next[side])
        });
        let (side, credited) = match wishes {
            [None, None] => break,
            [Some(a), Some(b)] if a != b && credits[0] == credits[1] => {
                (usize::from(xxh3_64_with_seed(seed, credits[0]) >> 63 == 1), true)
            }
            [Some(a), Some(b)] if a != b => (usize::from(credits[1] < credits[0]), true),
            [control, _] => (usize::from(control.is_none()), false),
        };
        taken.extend(wishes[side]);
        credits[side] += u64::from(credited);
        picks.push(Pick { side, position: next[side], credited });
    }
    picks
}

/// Stands for a picked comment in a serving id, which has no room for the ids themselves.
pub fn pick_mark(comment_id: &str) -> u32 {
    xxh3_64(comment_id.as_bytes()) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(rankings: [&str; 2], size: usize, seed: u32) -> String {
        let rankings = rankings.map(str::as_bytes);
        let letter = |pick: Pick| {
            let letter = char::from(rankings[pick.side][pick.position]);
            if pick.credited { letter.to_ascii_uppercase() } else { letter }
        };
        team_draft(rankings, size, &seed.to_le_bytes()).into_iter().map(letter).collect()
    }

    #[test]
    fn sides_take_turns_and_what_both_want_is_credited_to_neither() {
        let pages: HashSet<_> = (0..64).map(|seed| page(["pabc", "pxyc"], 9, seed)).collect();
        assert_eq!(pages, ["pAXBYc", "pAXYBc", "pXABYc", "pXAYBc"].map(String::from).into());
        assert_eq!(
            (page(["abc", "abc"], 2, 0), page(["", "xy"], 9, 0)),
            ("ab".into(), "xy".into())
        );
    }

    #[test]
    fn each_side_leads_for_half_the_readers() {
        let leads = (0..10_000).filter(|seed| page(["a", "x"], 1, *seed) == "A").count();
        assert!((4850..=5150).contains(&leads), "{leads}");
    }
}
