//! The texts that a comment has had, as hashes. They tell when its present text was written, and
//! whether an edit awaits approval, in whatever order the events came.

use crate::{Comment, Signature, Text, TextFingerprint, TextHash, Time};

/// What one comment event said of the text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edit {
    pub at: Time,
    /// When it counts as written. That is `at`, or its receipt if it only reused an earlier text's time.
    pub written: Time,
    pub hash: TextHash,
    pub fingerprint: TextFingerprint,
    pub signature: Signature,
    pub pending: bool,
}

/// Oldest first, from the post itself. Empty until a second comment event comes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edits(pub Vec<Edit>);

impl Comment {
    /// When its text last changed, as readers are told. `NEVER` if it has not since it was posted.
    pub fn edited_at(&self) -> Time {
        let changed = self.edits.last_changed().map(|place| self.edits.0[place].written);
        // An import may have dated the post since, and so shown that the change was the post itself.
        let changed = changed.filter(|at| self.posted_on_receipt || *at > self.posted);
        changed.map_or(Time::NEVER, |at| at.max(self.created))
    }
}

impl Edits {
    /// They are loaded with every vote, so they may not grow without bound.
    pub const MOST: usize = 16;

    /// When an edit last brought a new text that needs approval.
    pub fn held_at(&self) -> Time {
        self.last_held().map_or(Time::NEVER, |place| self.0[place].written)
    }

    /// When an edit first brought the present fingerprint. `NEVER` if the post itself had it.
    pub fn rewritten_at(&self) -> Time {
        self.edited_at(self.first_worded())
    }

    /// When an edit first brought a text like the present one. `NEVER` if the post itself had one.
    pub fn replaced_at(&self) -> Time {
        self.edited_at(self.first_alike())
    }

    /// Earlier texts are not kept, so only the entries for the present one can be measured again.
    pub(crate) fn remeasure(&mut self, old: Text, new: Text) {
        for edit in self.0.iter_mut().filter(|edit| edit.fingerprint == old.fingerprint) {
            (edit.fingerprint, edit.signature) = (new.fingerprint, new.signature);
        }
    }

    pub(crate) fn contains(&self, at: Time, hash: TextHash) -> bool {
        self.0.iter().any(|edit| (edit.at, edit.hash) == (at, hash))
    }

    /// `text_at` is the time of the text that now stands. An edit that is dated later than that came
    /// from a wrong clock.
    pub(crate) fn add(&mut self, edit: Edit, text_at: Time) {
        for earlier in self.0.iter_mut().filter(|earlier| earlier.at > text_at) {
            (earlier.at, earlier.written) = (text_at, text_at);
        }
        let place = self.0.partition_point(|earlier| earlier.at <= edit.at);
        let (before, after) = self.0.split_at(place);
        // A newer export has the edited text with the post's time, which must not hide the edit.
        if before.last().is_some_and(|earlier| earlier.at == edit.at)
            && after.iter().any(|later| later.hash == edit.hash)
        {
            return;
        }
        self.0.insert(place, edit);
        if self.0.len() > Self::MOST {
            // Drop a repeat if there is one, and never one that the times above rest on.
            let changes = [self.last_held(), self.last_changed()].into_iter().flatten();
            let needed: Vec<_> = (changes.flat_map(|place| [place - 1, place]))
                .chain(self.first_worded())
                .chain(self.first_alike())
                .collect();
            let spare = (1..Self::MOST).filter(|place| !needed.contains(place));
            if let Some(place) = spare.min_by_key(|place| self.changes_text(*place)) {
                self.0.remove(place);
            }
        }
    }

    fn last_held(&self) -> Option<usize> {
        (1..self.0.len()).rfind(|place| self.0[*place].pending && self.changes_text(*place))
    }

    /// Two changes are no edit: the first text of a comment that was sent without one, and a
    /// corrected export's, which is dated as the text that it corrects.
    fn last_changed(&self) -> Option<usize> {
        let first = self.0.iter().position(|edit| edit.hash != TextHash::default())?;
        (first + 1..self.0.len()).rfind(|place| {
            self.changes_text(*place) && self.0[*place].written > self.0[*place - 1].at
        })
    }

    fn first_worded(&self) -> Option<usize> {
        let present = self.0.last()?.fingerprint;
        self.0.iter().position(|edit| edit.fingerprint == present)
    }

    fn first_alike(&self) -> Option<usize> {
        let present = self.0.last()?;
        self.0.iter().position(|edit| {
            edit.fingerprint == present.fingerprint || edit.signature.resembles(present.signature)
        })
    }

    fn edited_at(&self, place: Option<usize>) -> Time {
        place.filter(|place| *place > 0).map_or(Time::NEVER, |place| self.0[place].written)
    }

    fn changes_text(&self, place: usize) -> bool {
        self.0[place].hash != self.0[place - 1].hash
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_history_is_cut_short_and_keeps_its_times() {
        let mut edits = Edits::default();
        let mut add = |at, text, pending| {
            let at = Time(at);
            let edit = Edit {
                at,
                written: at,
                hash: TextHash(text),
                fingerprint: TextFingerprint(text),
                signature: Signature::NONE,
                pending,
            };
            edits.add(edit, edit.at);
        };
        (1..50).for_each(|at| add(at, at, at == 20));
        (50..100).for_each(|at| add(at, 0, at > 50));
        assert_eq!(edits.0.len(), Edits::MOST);
        assert_eq!((edits.held_at(), edits.rewritten_at()), (Time(20), Time(50)));
        assert_eq!(edits.0[edits.last_changed().unwrap()].written, Time(50));
    }
}
