//! Asks a stored model about the comments whose inputs it has not seen.

use std::{collections::HashMap, sync::Arc};

use upthread_domain::{Comment, CommentId, StoredFeature, TextHash};
use upthread_inference::Rows;
use upthread_policy::{Inputs, Model, Sources};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Batch, Result, Scorer, ScoringError};

impl Scorer {
    pub async fn predict(
        &self,
        batch: Batch,
        sources: &Arc<Sources>,
        model: &Model,
    ) -> Result<Vec<(CommentId, StoredFeature)>> {
        let is_stale = |comment: &Comment, basis| {
            comment.features.of(model.fingerprint).is_none_or(|feature| feature.basis != basis)
        };
        let (mut asked, outputs) = (Vec::new(), &self.models);
        let outputs = match &model.inputs {
            Inputs::Text => {
                let basis = |hash: TextHash| hash.0.cast_unsigned();
                let stale = batch.comments.iter().filter(|c| is_stale(c, basis(c.text.value.hash)));
                let ids: Vec<_> = stale.map(|comment| comment.id.clone()).collect();
                let found: HashMap<_, _> =
                    self.store.texts(&batch.topic.id, &ids).await?.into_iter().collect();
                let texts: Vec<_> =
                    ids.iter().map(|id| found.get(id).map_or("", String::as_str)).collect();
                asked.extend(
                    ids.iter()
                        .zip(&texts)
                        .map(|(id, text)| (id.clone(), basis(TextHash::of(text)))),
                );
                outputs.predict(&model.endpoint, Rows::Texts(&texts)).await
            }
            Inputs::Formulas(inputs) => {
                let names: Vec<_> = inputs.iter().flat_map(|input| input.factors()).collect();
                let matrix = self.matrix(batch, sources, names).await?;
                let all = inputs.iter().map(|input| matrix.evaluate(input).map(finite));
                let all = all.collect::<Result<Vec<_>>>()?;
                let mut columns = vec![Vec::new(); all.len()];
                for (row, comment) in matrix.batch.comments.iter().enumerate() {
                    let values = all.iter().map(|column| column[row]);
                    let basis =
                        xxh3_64(&values.clone().flat_map(f64::to_le_bytes).collect::<Vec<_>>());
                    if is_stale(comment, basis) {
                        asked.push((comment.id.clone(), basis));
                        columns
                            .iter_mut()
                            .zip(values)
                            .for_each(|(column, value)| column.push(value));
                    }
                }
                outputs.predict(&model.endpoint, Rows::Columns(&columns)).await
            }
        };
        let outputs = outputs.map_err(|error| ScoringError::Model(model.name.clone(), error))?;
        let feature =
            |((id, basis), value)| (id, StoredFeature { source: model.fingerprint, basis, value });
        Ok(asked.into_iter().zip(outputs).map(feature).collect())
    }
}

/// One input that is not finite would make a server fail the whole batch, so it is sent as 0.
pub(crate) fn finite(mut inputs: Vec<f64>) -> Vec<f64> {
    inputs.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = 0.0);
    inputs
}
