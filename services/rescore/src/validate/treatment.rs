//! What a `serving_id` says of a page's part in an experiment.

use upthread_api::Serving;
use upthread_domain::{CommentId, Ordinal, experiment::Treatment};
use upthread_experiment::pick_mark;

pub(super) fn of_exposure(serving: &Serving, exposed: &[CommentId]) -> Option<Box<Treatment>> {
    let sides = [&serving.control_picks, &serving.challenger_picks];
    let pick = |id: &CommentId| {
        let mark = pick_mark(id.as_str());
        let side = sides.iter().position(|picks| picks.contains(&mark));
        (id.clone(), side.map_or(Treatment::NEITHER, |side| side as u32))
    };
    let mut treatment = without_picks(serving)?;
    treatment.picks = exposed.iter().filter(|_| serving.interleaved).map(pick).collect();
    Some(treatment)
}

pub(super) fn of_view(serving_id: &str) -> Option<Box<Treatment>> {
    let serving = Serving::from_id(serving_id)?;
    let sides = serving.control_picks.iter().map(|_| 0);
    let sides = sides.chain(serving.challenger_picks.iter().map(|_| 1));
    let mut treatment = without_picks(&serving)?;
    treatment.offered = serving.pick_ordinals.iter().copied().map(Ordinal).zip(sides).collect();
    Some(treatment)
}

fn without_picks(serving: &Serving) -> Option<Box<Treatment>> {
    (!serving.experiment.is_empty()).then(|| {
        Box::new(Treatment {
            experiment: serving.experiment.clone(),
            revision: serving.revision,
            arm: serving.arm,
            picks: Vec::new(),
            offered: Vec::new(),
            by_visitor: serving.by_visitor,
        })
    })
}
