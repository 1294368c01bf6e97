//! The numbers that formulas read. Each file provides those of one source.
//!
//! To add a source, write a file like these and list it in [`PROVIDERS`].

mod attention;
mod author;
mod conversation;
mod counts;
mod model;
mod reader;
mod signals;
mod text;
mod time;
mod topic;
mod words;

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

pub use attention::{NEED_ATTENTION, NEED_SUSPECTS};
use futures_util::future::{BoxFuture, try_join_all};
pub(crate) use model::or_default;
pub use model::{lacks_output, models};
use upthread_domain::Comment;
use upthread_formula::{Factor, Formula};
use upthread_policy::Sources;
pub(crate) use words::Weighed;

use crate::{Batch, RerankInput, Result, Scorer};

const PROVIDERS: &[&[Definition]] = &[
    counts::FACTORS,
    attention::FACTORS,
    conversation::FACTORS,
    time::FACTORS,
    text::FACTORS,
    words::FACTORS,
    signals::FACTORS,
    topic::FACTORS,
    author::FACTORS,
    model::FACTORS,
    reader::FACTORS,
];

/// A factor, or a family of them such as `signal.`, and where its value comes from.
struct Definition {
    factor: Factor,
    /// It reads a field of the topic that `Topic::scores_like` compares, so one change can move every comment.
    of_topic: bool,
    supply: Supply,
}

/// The `&str` is `karma` for `author.karma`, and empty for a factor that is no family.
enum Supply {
    Row(fn(&Batch, &Comment, &str) -> f64),
    /// Fetched once for a whole batch, and only if a formula reads it.
    Fetched(fn(Fetch<'_>) -> Columns<'_>),
    /// Computed for each reader, so only `rerank` may read it.
    Online(fn(&RerankInput<'_>, &str) -> Vec<f64>),
}

struct Fetch<'a> {
    scorer: &'a Scorer,
    sources: &'a Arc<Sources>,
    batch: &'a Batch,
    /// The names within the family.
    members: Vec<&'a str>,
}

/// One column of values for each name in `members`.
type Columns<'a> = BoxFuture<'a, Result<Vec<Vec<f64>>>>;

impl Definition {
    const fn new(name: &'static str, description: &'static str, supply: Supply) -> Self {
        let online = matches!(supply, Supply::Online(_));
        Self {
            factor: Factor { online, ..Factor::new(name, description) },
            of_topic: false,
            supply,
        }
    }

    const fn row(
        name: &'static str,
        description: &'static str,
        value: fn(&Batch, &Comment, &str) -> f64,
    ) -> Self {
        Self::new(name, description, Supply::Row(value))
    }

    const fn at_rest(mut self, value: f64) -> Self {
        self.factor.at_rest = value;
        self
    }

    const fn ageing(mut self) -> Self {
        self.factor.ages = true;
        self
    }

    const fn of_topic(self) -> Self {
        Self { of_topic: true, ..self }
    }

    /// The name within the family, if the name is this source's.
    fn member<'a>(&self, name: &'a str) -> Option<&'a str> {
        let own = self.factor.name;
        name.strip_prefix(own).filter(|member| member.is_empty() || own.ends_with('.'))
    }
}

/// Every factor that a strategy may read.
pub fn vocabulary() -> Vec<Factor> {
    definitions().map(|definition| definition.factor).collect()
}

/// The columns of those names that have to be fetched, from all their providers at once.
pub(crate) async fn fetch(
    scorer: &Scorer,
    batch: &Batch,
    lists_and_models: &Arc<Sources>,
    names: BTreeSet<&str>,
) -> Result<HashMap<String, Vec<f64>>> {
    let (mut order, mut fetches) = (Vec::new(), Vec::new());
    for definition in definitions() {
        let Supply::Fetched(fetch) = definition.supply else { continue };
        let members: Vec<_> = names.iter().filter_map(|name| definition.member(name)).collect();
        if !members.is_empty() {
            order.extend(members.iter().map(|member| [definition.factor.name, member].concat()));
            fetches.push(fetch(Fetch { scorer, sources: lists_and_models, batch, members }));
        }
    }
    Ok(order.into_iter().zip(try_join_all(fetches).await?.into_iter().flatten()).collect())
}

pub(crate) fn row_column(name: &str, batch: &Batch) -> Option<Vec<f64>> {
    let (Definition { supply: Supply::Row(value), .. }, member) = find(name)? else { return None };
    Some(batch.comments.iter().map(|comment| value(batch, comment, member)).collect())
}

pub(crate) fn online_column(name: &str, input: &RerankInput<'_>) -> Option<Vec<f64>> {
    let (Definition { supply: Supply::Online(column), .. }, member) = find(name)? else {
        return None;
    };
    Some(column(input, member))
}

/// Whether the factor depends on the reader.
pub(crate) fn is_online(name: &str, sources: &Sources) -> bool {
    find(name).is_some_and(|(definition, _)| definition.factor.online)
        || sources.model(name).is_some_and(|model| model.online)
}

pub fn reads_topic(formula: &Formula) -> bool {
    formula
        .factors()
        .iter()
        .filter_map(|name| find(name))
        .any(|(definition, _)| definition.of_topic)
}

pub fn reads_authors(formula: &Formula) -> bool {
    formula.factors().iter().any(|name| name.starts_with(author::FAMILY))
}

fn definitions() -> impl Iterator<Item = &'static Definition> {
    PROVIDERS.iter().copied().flatten()
}

fn find(name: &str) -> Option<(&'static Definition, &str)> {
    definitions().find_map(|definition| Some((definition, definition.member(name)?)))
}
