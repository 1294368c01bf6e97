//! Keeps the sketches in step with the comments, and works out the similarities that they change.

use std::collections::BTreeMap;

use upthread_api::Result;
use upthread_domain::{TopicId, event::Kind, fold::Changes, similarity::Similarity};
use upthread_store::{CommentKey, Side, Sketches, StoredSketch, Transaction};

/// Returns the events that set them, all in the topics that changed.
pub(super) async fn settle(
    transaction: &mut Transaction,
    changes: &[Changes<'_>],
) -> Result<Vec<(TopicId, Kind)>> {
    let (old, mut compared) = save_sketches(transaction, changes).await?;

    let mut later = Vec::new();
    for sketches in [&old, &compared] {
        let pairs = transaction.neighbours(sketches, Side::After).await?;
        later.extend(pairs.into_iter().map(|(_, key)| key));
    }
    let mut later = load_others(transaction, later.iter().collect(), &compared).await?;
    // These may have lost their similarity. The fold has already cleared that of the changed ones.
    let mut found: BTreeMap<_, _> =
        later.keys().map(|key| (key.clone(), Similarity::NONE)).collect();
    compared.append(&mut later);

    let pairs = transaction.neighbours(&compared, Side::Before).await?;
    let earlier =
        load_others(transaction, pairs.iter().map(|(_, key)| key).collect(), &compared).await?;
    for (key, other) in &pairs {
        let other = compared.get(other).or_else(|| earlier.get(other));
        let Some((own, other)) = compared.get(*key).zip(other) else { continue };
        let similarity = Similarity::between(&own.sketch, &other.sketch);
        if similarity > found.get(*key).copied().unwrap_or_default() {
            found.insert((*key).clone(), similarity);
        }
    }
    let event = |((topic, comment), similarity)| (topic, Kind::Similar { comment, similarity });
    Ok(found.into_iter().map(event).collect())
}

/// Returns the changed comments' sketches as they were, and as they are now.
async fn save_sketches(
    transaction: &mut Transaction,
    changes: &[Changes<'_>],
) -> Result<(Sketches, Sketches)> {
    let mut changed = Vec::new();
    for Changes { topic, sketches, .. } in changes {
        changed.extend(sketches.iter().map(|one| ((topic.id.clone(), one.comment.clone()), one)));
    }
    let known: Vec<_> =
        changed.iter().filter(|(_, one)| one.had_text).map(|(key, _)| key).collect();
    let old = transaction.sketches(&known).await?;

    let mut new = Sketches::new();
    for (key, change) in changed {
        let sketch = change.sketch.as_ref().or_else(|| Some(&old.get(&key)?.sketch));
        if let Some(sketch) = sketch.filter(|sketch| !sketch.is_empty()).cloned() {
            new.insert(key, StoredSketch { sketch, compared_from: change.compared_from });
        }
    }
    transaction.replace_sketches(&old, &new).await?;
    Ok((old, new))
}

async fn load_others(
    transaction: &mut Transaction,
    mut keys: Vec<&CommentKey>,
    in_hand: &Sketches,
) -> Result<Sketches> {
    keys.retain(|key| !in_hand.contains_key(*key));
    keys.sort_unstable();
    keys.dedup();
    Ok(transaction.sketches(&keys).await?)
}
