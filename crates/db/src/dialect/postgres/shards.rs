//! Which tables are spread over Citus's workers, and how a statement's batch reaches their shards.
//!
//! Citus runs any query that it can tell is for one shard, and few that are not. It can't tell that
//! from a batch's arrays. So a batch is sent a shard at a time, with its keys as a filter.

use crate::dialect::BATCH;

/// Each key, with the tables that are spread by it. Rows with the same key are on the same worker.
const SPREAD: [(&str, &[&str]); 3] = [
    (
        "topic_id",
        &[
            "topics",
            "comments",
            "texts",
            "text_sketches",
            "text_bands",
            "changes",
            "votes",
            "reports",
            "seen",
            "counts",
            "predictions",
            "picks",
            "guest_comments",
        ],
    ),
    ("user_id", &["users", "relations", "awards"]),
    ("event_id", &["event_ids"]),
];

pub(super) const IS_INSTALLED: &str = "EXISTS (SELECT FROM pg_extension WHERE extname = 'citus')";
pub(super) const IS_DISTRIBUTED: &str = "to_regclass('two_phase') IS NOT NULL";

/// Citus doesn't count the coordinator's plain tables, and would commit them apart from one worker's
/// rows. A write to a table that it manages there makes it commit in two phases.
pub(super) const ASK_FOR_TWO_PHASES: &str = "DELETE FROM two_phase";

/// How to send a batch.
#[derive(Debug, PartialEq)]
pub(super) enum Route {
    /// As it is. It concerns no shard, or all of them.
    Whole,
    /// As a `VALUES` list between these two texts, which Citus takes to each row's shard in turn.
    Values(String, String),
    /// With this text, once for each shard of the table that the column (from 0) has keys of.
    ByShard { sql: String, table: &'static str, column: usize },
}

/// Statements that spread the tables, with any rows that they have.
pub(super) fn distribution() -> String {
    // The locks come first, so that a deadlock with a write wastes no copying.
    let all = SPREAD.map(|(_, tables)| tables.join(", ")).join(", ");
    let mut sql = format!(
        "LOCK TABLE {all};
         CREATE TABLE two_phase (); GRANT DELETE ON two_phase TO PUBLIC;
         SELECT citus_add_local_table_to_metadata('two_phase');",
    );
    for (key, tables) in SPREAD {
        for (place, table) in tables.iter().enumerate() {
            let beside = if place == 0 { "none" } else { tables[0] };
            sql += &format!(
                "SELECT create_distributed_table('{table}', '{key}', colocate_with => '{beside}');
                 SELECT truncate_local_data_after_distributing_table('{table}');"
            );
        }
    }
    sql
}

/// Whether a query has to ask every shard.
pub(super) fn is_scattered(query: &str) -> bool {
    let is_spread = SPREAD.iter().any(|(_, tables)| !read_by(query, tables).is_empty());
    is_spread && route(query) == Route::Whole
}

pub(super) fn route(sql: &str) -> Route {
    if let Some(rest) = sql.strip_prefix("INSERT INTO ") {
        let is_spread = words(rest).next().and_then(spread_by).is_some();
        let parts = sql.split_once(&format!("SELECT * FROM {BATCH}"));
        return match parts.map(|(start, end)| (start, end.trim_start_matches(" WHERE true"))) {
            // A list can't be filtered. Citus then gathers the rows first, which is slower.
            Some((start, end)) if is_spread && words(end).next() != Some("WHERE") => {
                Route::Values(start.into(), end.into())
            }
            _ => Route::Whole,
        };
    }

    // Each table is hidden by its own rows for the batch's keys. Those that are spread by a second
    // key are on other workers, so their rows are fetched first.
    let (mut first, mut narrowed) = (None, Vec::new());
    for (key, tables) in SPREAD {
        let Some(number) = compared_column(sql, key) else { continue };
        let how = if first.is_none() { "NOT MATERIALIZED" } else { "MATERIALIZED" };
        for table in read_by(sql, tables) {
            first.get_or_insert((table, number - 1));
            narrowed.push(format!(
                "{table} AS {how} (SELECT * FROM {table} WHERE {key} = ANY(${number}))"
            ));
        }
    }
    let sql = format!("WITH {} {sql}", narrowed.join(", "));
    first.map_or(Route::Whole, |(table, column)| Route::ByShard { sql, table, column })
}

/// For an update or a deletion that ends in its condition, and whose batch starts with `key`.
pub(super) fn route_keyed(sql: &str, table: &str, key: &str, end: &str) -> Route {
    let route = spread_by(table).and_then(|(spread_key, table)| {
        let column = words(key).position(|name| name == spread_key)?;
        let sql = format!("{sql} AND {spread_key} = ANY(${}){end}", column + 1);
        Some(Route::ByShard { sql, table, column })
    });
    route.unwrap_or(Route::Whole)
}

fn spread_by(table: &str) -> Option<(&'static str, &'static str)> {
    let find = |(key, tables): (_, &[&'static str])| {
        tables.iter().find(|name| **name == table).map(|name| (key, *name))
    };
    SPREAD.into_iter().find_map(find)
}

fn read_by(sql: &str, tables: &[&'static str]) -> Vec<&'static str> {
    let after_keyword = words(sql).zip(words(sql).skip(1));
    let read = Vec::from_iter(after_keyword.filter(|(word, _)| ["FROM", "JOIN"].contains(word)));
    tables.iter().copied().filter(|table| read.iter().any(|(_, name)| name == table)).collect()
}

/// The `N` of the first `key = columnN`.
fn compared_column(sql: &str, key: &str) -> Option<usize> {
    words(sql.split_once(&format!("{key} = column"))?.1).next()?.parse().ok()
}

fn words(sql: &str) -> impl Iterator<Item = &str> {
    sql.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_goes_by_its_topics_and_fetches_its_users_first() {
        let query = "SELECT (SELECT version FROM users WHERE user_id = column1),
            (SELECT version FROM topics WHERE topic_id = column2) FROM {batch}";
        let sql = format!(
            "WITH topics AS NOT MATERIALIZED (SELECT * FROM topics WHERE topic_id = ANY($2)), \
             users AS MATERIALIZED (SELECT * FROM users WHERE user_id = ANY($1)) {query}"
        );
        assert_eq!(route(query), Route::ByShard { sql, table: "topics", column: 1 });
    }

    #[test]
    fn only_a_spread_table_without_its_key_is_asked_everywhere() {
        for (rows, expected) in [
            ("votes WHERE user_id = column1", true),
            ("votes WHERE user_id = column1 AND topic_id = column2", false),
            ("weeks WHERE user_id = column1", false),
        ] {
            assert_eq!(
                is_scattered(&format!("SELECT 1 FROM {{batch}} CROSS JOIN {rows}")),
                expected
            );
        }
    }

    #[test]
    fn an_insert_into_a_spread_table_takes_values() {
        let end = " ON CONFLICT (user_id) DO UPDATE SET name = excluded.name";
        let start = "INSERT INTO users (user_id, name) ";
        let into = |table| route(&crate::upsert(table, "user_id", "name"));
        assert_eq!(into("users"), Route::Values(start.into(), end.into()));
        assert_eq!(into("earnings"), Route::Whole);
    }
}
