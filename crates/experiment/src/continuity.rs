//! Whether a phase can go on through an edit of the policy.

use std::collections::BTreeSet;

use upthread_domain::experiment::{Arm, Design, Phase};
use upthread_proto::v1;

/// The word lists and models that change under every arm alike, which leaves the arms comparable.
/// The error says why the phase must end instead.
pub(crate) fn shared_changes(old: &Design, new: &Design) -> Result<Vec<String>, String> {
    let differ = |of: fn(&Arm, &Arm) -> bool| old.arms.iter().zip(&new.arms).any(|(a, b)| of(a, b));
    for (differs, reason) in [
        (old.seed != new.seed, "its seed changes"),
        (old.interleaved != new.interleaved, "its kind changes"),
        (old.of_hot_lists != new.of_hot_lists, "its arms change"),
        (old.arms.len() != new.arms.len(), "its arms change"),
        (differ(|old, new| old.strategy != new.strategy), "its arms change"),
        (differ(|old, new| old.weight != new.weight), "its weights change"),
    ] {
        if differs {
            return Err(reason.into());
        }
    }

    let noun = if new.of_hot_lists { "hot list" } else { "strategy" };
    let mut changed = BTreeSet::new();
    for (old, new) in old.arms.iter().zip(&new.arms) {
        match old.recipe.as_ref().zip(new.recipe.as_ref()) {
            _ if old.version == new.version && old.online == new.online => {}
            Some((old, new)) if old.formulas == new.formulas => {
                let sources = new.sources.iter();
                let sources =
                    sources.filter(|(name, state)| old.sources.get(*name) != Some(*state));
                changed.extend(sources.map(|(name, _)| name.clone()));
            }
            _ => return Err(format!("the {noun} {} changes", new.strategy)),
        }
    }
    for source in &changed {
        let reads = |arm: &&Arm| arm.recipe.iter().any(|its| its.sources.contains_key(source));
        if let Some(Arm { strategy, .. }) = new.arms.iter().find(|arm| !reads(arm)) {
            return Err(format!(
                "{source} changes, and {strategy} doesn't read it as another arm does"
            ));
        }
    }
    Ok(changed.into_iter().collect())
}

/// The open phases that would end if these experiments were put in force.
pub fn preview_endings(open: &[Phase], running: &[(String, Design)]) -> Vec<v1::PhaseEnding> {
    let ending = |phase: &Phase| {
        let Phase { experiment, number, .. } = phase;
        let (restarts, summary) = match running.iter().find(|(key, _)| key == experiment) {
            Some((_, design)) => {
                let reason = shared_changes(&phase.design, design).err()?;
                (true, format!("{experiment} starts again as phase {}: {reason}.", number + 1))
            }
            None => (false, format!("{experiment} ends. Its report stays.")),
        };
        let (experiment, phase) = (experiment.clone(), *number as i32);
        Some(v1::PhaseEnding { experiment, phase, restarts, summary })
    };
    open.iter().filter_map(ending).collect()
}
