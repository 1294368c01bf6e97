//! Comments' sketches, and the bands in which similar ones are found. The topic's lock covers both.

use std::collections::BTreeMap;

use upthread_db::{Cell, DbError, Result, Statement, Value, delete, insert};
use upthread_domain::{Band, CommentId, Sketch, Time, TopicId, similarity::NEIGHBOURS};

use crate::{Transaction, read::BY_COMMENT};

pub type CommentKey = (TopicId, CommentId);

pub type Sketches = BTreeMap<CommentKey, StoredSketch>;

pub struct StoredSketch {
    pub sketch: Sketch,
    /// `NEVER` keeps it out of its bands.
    pub compared_from: Time,
}

#[derive(Clone, Copy)]
pub enum Side {
    Before,
    After,
}

/// A comment's row in one of its bands.
struct BandRow<'a> {
    key: &'a CommentKey,
    band: Band,
    /// The time and then the id, so that the order of the bytes is that of the comments.
    place: Vec<u8>,
}

impl BandRow<'_> {
    fn values(&self) -> Vec<Value<'_>> {
        vec![self.key.0.value(), Value::Int(self.band.0.into()), self.place.as_slice().into()]
    }

    fn comment_at_place(&self) -> Result<CommentId> {
        let id = self.place.get(size_of::<i64>()..).unwrap_or_default();
        CommentId::new(str::from_utf8(id).map_err(DbError::corrupt)?).map_err(DbError::corrupt)
    }
}

impl Transaction {
    /// Leaves out the comments that have none.
    pub async fn sketches(&mut self, keys: &[&CommentKey]) -> Result<Sketches> {
        let columns = "topic_id, comment_id, compared_from, sketch";
        let sql = self.store.database.lookup(columns, "text_sketches", BY_COMMENT);
        let statement = Statement::batch(sql, keys.iter().map(|key| key_values(key)));
        let rows = self.connection.all(statement, |row| {
            let (key, compared_from) = ((row.get()?, row.get()?), row.get()?);
            Ok((key, StoredSketch { compared_from, sketch: Sketch::from_bytes(row.bytes()?) }))
        });
        Ok(rows.await?.into_iter().collect())
    }

    /// `old` must hold whatever is stored for the comments of `new`.
    pub async fn replace_sketches(&mut self, old: &Sketches, new: &Sketches) -> Result<()> {
        let (left, joined) = (band_rows(old), band_rows(new));
        let rows = new.iter().map(|((topic, comment), StoredSketch { sketch, compared_from })| {
            let sketch = Value::Bytes(sketch.to_bytes().into());
            vec![topic.value(), comment.value(), compared_from.value(), sketch]
        });
        let statements = vec![
            Statement::batch(
                delete("text_sketches", "topic_id, comment_id"),
                old.keys().map(key_values),
            ),
            Statement::batch(
                delete("text_bands", "topic_id, band, place"),
                left.iter().map(BandRow::values),
            ),
            Statement::batch(
                insert("text_sketches", "topic_id, comment_id", "compared_from, sketch"),
                rows,
            ),
            Statement::batch(
                insert("text_bands", "topic_id, band", "place"),
                joined.iter().map(BandRow::values),
            ),
        ];
        self.connection.execute_all(statements).await
    }

    /// Pairs each comment with the nearest on one side of it in each of its bands, once each. It need
    /// not stand in those bands any more.
    pub async fn neighbours<'a>(
        &mut self,
        of: &'a Sketches,
        side: Side,
    ) -> Result<Vec<(&'a CommentKey, CommentKey)>> {
        let (beyond, order) = match side {
            Side::Before => ("<", "DESC"),
            Side::After => (">", "ASC"),
        };
        let step = format!(
            "SELECT * FROM (
                SELECT column4, (SELECT place FROM text_bands
                                 WHERE topic_id = column1 AND band = column2 AND place {beyond} column3
                                 ORDER BY place {order} LIMIT 1) AS nearest
                FROM {{batch}}) AS steps
             WHERE nearest IS NOT NULL"
        );
        // Most comments are alone in their bands, so a step at a time asks for the least.
        let (mut from, mut pairs) = (band_rows(of), Vec::new());
        for _ in 0..NEIGHBOURS {
            let rows = (0..).zip(&from).map(|(number, row)| {
                row.values().into_iter().chain([Value::Int(number)]).collect()
            });
            let found = self.connection.all(Statement::batch(&step, rows), |row| {
                let start =
                    from.get(row.int()? as usize).ok_or_else(|| DbError::corrupt("a band"))?;
                Ok(BandRow { place: row.bytes()?.to_vec(), ..*start })
            });
            from = found.await?;
            for row in &from {
                pairs.push((row.key, (row.key.0.clone(), row.comment_at_place()?)));
            }
        }
        pairs.sort_unstable();
        pairs.dedup();
        Ok(pairs)
    }
}

fn key_values((topic, comment): &CommentKey) -> Vec<Value<'_>> {
    vec![topic.value(), comment.value()]
}

/// In key order, which is the order that a table takes them fastest.
fn band_rows(sketches: &Sketches) -> Vec<BandRow<'_>> {
    let mut rows = Vec::new();
    for (key, stored) in sketches.iter().filter(|(_, stored)| stored.compared_from.has_happened()) {
        let place = [&stored.compared_from.0.to_be_bytes()[..], key.1.as_str().as_bytes()].concat();
        let row = |band| BandRow { key, band, place: place.clone() };
        rows.extend(stored.sketch.bands().into_iter().map(row));
    }
    rows.sort_unstable_by_key(|row| (&row.key.0, row.band));
    rows
}
