//! A stored model's output is read from the comment's row, so no score ever waits for a server.
//! A job puts it there. A model that reads the reader is asked for each page instead.

use upthread_domain::Comment;
use upthread_policy::{Model, Sources};

use super::{Columns, Definition, Fetch, Supply};
use crate::ScoringError;

pub(super) const FACTORS: &[Definition] =
    &[Definition::new("model.", "The output of a model in models.toml", Supply::Fetched(outputs))];

fn outputs(Fetch { sources, batch, members, .. }: Fetch<'_>) -> Columns<'_> {
    let column = |name: &str| {
        let model = sources.models.get(name).ok_or_else(|| ScoringError::NoValue(name.into()))?;
        Ok(batch.comments.iter().map(|comment| or_default(model, output(comment, model))).collect())
    };
    Box::pin(std::future::ready(members.into_iter().map(column).collect()))
}

/// A placeholder is scored with no text, and so with nothing that a model made of it.
fn output(comment: &Comment, model: &Model) -> Option<f64> {
    Some(comment.features.of(model.fingerprint).filter(|_| comment.is_visible())?.value)
}

pub(crate) fn or_default(model: &Model, output: Option<f64>) -> f64 {
    output.filter(|value| value.is_finite()).unwrap_or(model.default)
}

pub fn lacks_output(comment: &Comment, models: &[&Model]) -> bool {
    models.iter().any(|model| comment.is_visible() && output(comment, model).is_none())
}

/// The models that these factors name.
pub fn models<'s, 'n>(
    sources: &'s Sources,
    names: impl IntoIterator<Item = &'n String>,
) -> Vec<&'s Model> {
    names.into_iter().filter_map(|name| sources.model(name)).collect()
}
