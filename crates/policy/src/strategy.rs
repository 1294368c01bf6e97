//! One ranking: a file under `strategies/`.

use std::iter;
use std::sync::Arc;
use std::time::Duration;

use upthread_domain::{StrategyName, StrategyVersion, experiment::Recipe};
use upthread_formula::{ENGINE_VERSION, Factor, Formula, Terms, advice};
use xxhash_rust::xxh3::xxh3_64;

use crate::Sources;
use crate::compiler::{Compiler, rankings_in};
use crate::document::{Field, optional};
use crate::error::Fault;
use crate::scope::Scope;

const KEYS: [&str; 7] =
    ["description", "score", "half_life", "refresh", "replies", "rerank", "terms"];

const DEFAULT_REFRESH: Duration = Duration::from_secs(60);

const MAX_EXPLAINED_TERMS: usize = 256;

#[derive(Clone, Debug)]
pub struct Strategy {
    pub name: StrategyName,
    pub version: StrategyVersion,
    /// Like `version`, but for `rerank` and `replies`.
    pub(crate) online_version: String,
    pub description: String,
    pub score: Formula,
    /// Where `score` and `rerank` stand in the file. 0 for a `rerank` that it lacks.
    pub score_line: usize,
    pub rerank_line: usize,
    pub half_life: Option<Duration>,
    /// How old an order may grow. `Some` exactly when `score` reads a factor that ages.
    pub refresh: Option<Duration>,
    /// Reorders the candidates for each reader.
    pub rerank: Option<Formula>,
    /// Each `rank_by.NAME` that `rerank` reads, with the formula that it sorts the candidates by.
    pub rankings: Vec<(String, Formula)>,
    /// Whether a top-level comment lists all its descendants, and not only its direct replies.
    pub flat: bool,
    /// The offline factors that must reach `rerank` with each candidate, in order of name.
    pub carried: Vec<String>,
    /// Whether `score` or `rerank` reads a factor that ages.
    pub reads_age: bool,
    /// Whether its pages stay the same until something is written: they depend neither on the
    /// clock nor on a model that is asked for each.
    pub is_steady: bool,
    /// Its own policy's word lists and models. A strategy can stay in use after that is replaced.
    pub sources: Arc<Sources>,
    terms: Terms,
    /// In the order written.
    explained_terms: Vec<String>,
    vocabulary: Vec<Factor>,
}

impl Strategy {
    pub(crate) fn parse(name: &str, file: Field<'_>, scope: &Scope<'_>) -> Result<Self, Fault> {
        let [description, score, half_life, refresh, replies, rerank, terms] = file.fields(KEYS)?;
        let (strays, terms): (Vec<_>, Vec<_>) = (optional(terms, |terms| terms.entries()))
            .unwrap_or_default()
            .into_iter()
            .partition(|term| KEYS.contains(&term.key));
        let misplaced = |stray: Field<'_>| {
            stray.refuse(format!("`{}` can't be a term; move it above [terms]", stray.key))
        };
        strays.iter().for_each(|stray| file.report(misplaced(*stray)));
        let description = optional(description, |field| field.text()).unwrap_or_default();
        let half_life = optional(half_life, |field| field.duration());
        let every = optional(refresh, |field| field.duration());
        let flat = optional(replies, |field| field.choice(&[("tree", false), ("flat", true)]));
        let flat = flat.unwrap_or(false);

        let compiler = Compiler::new(file, &terms, scope);
        let (rerank_field, rerank) = (rerank, optional(rerank, |field| compiler.rerank(field)));
        let rankings = rerank_field
            .zip(rerank.as_ref())
            .map(|(field, rerank)| compiler.rankings(field, rerank));
        let rankings = rankings.unwrap_or_default();
        let reranking: Vec<_> = rerank.iter().chain(rankings.iter().map(|(_, by)| by)).collect();
        let models = reranking
            .iter()
            .flat_map(|formula| formula.factors())
            .filter_map(|name| scope.sources.model(name));
        let online: Vec<_> = models.filter(|model| model.online).collect();
        if let Some(field) = rerank_field
            && online
                .iter()
                .flat_map(|model| model.formulas())
                .any(|input| rankings_in(input).next().is_some())
        {
            field.report(field.refuse("a model's inputs can't read `rank_by`"));
        }

        let score_field = score.ok_or_else(|| {
            let stray = strays.iter().copied().find(|stray| stray.key == "score");
            stray.map_or_else(|| file.lacks("score", r#""likes - dislikes""#), misplaced)
        })?;
        let score = compiler.score(score_field)?;
        if let Some(field) = refresh.filter(|_| !score.ages()) {
            return Err(field.refuse(needless_refresh(scope.vocabulary)));
        }
        let refresh = score.ages().then(|| every.unwrap_or(DEFAULT_REFRESH));
        let reads_age = reranking
            .iter()
            .copied()
            .chain([&score])
            .chain(online.iter().flat_map(|model| model.formulas()))
            .any(Formula::ages);
        let explained_terms = terms.iter().take(MAX_EXPLAINED_TERMS);
        let online_listing: String =
            reranking.iter().map(|formula| scope.sources.listing(formula)).collect();
        Ok(Self {
            name: name.into(),
            online_version: version(&format!("{flat}\n{online_listing}"), None),
            version: version(&scope.sources.listing(&score), half_life).into(),
            description: description.to_owned(),
            score,
            score_line: score_field.line(),
            rerank_line: rerank_field.map_or(0, |field| field.line()),
            half_life,
            refresh,
            flat,
            reads_age,
            is_steady: !reads_age && half_life.is_none() && online.is_empty(),
            carried: scope.sources.carried(&reranking),
            rerank,
            rankings,
            sources: scope.sources.clone(),
            terms: compiler.terms,
            explained_terms: explained_terms.map(|term| term.key.to_owned()).collect(),
            vocabulary: scope.vocabulary.to_vec(),
        })
    }

    /// The first 256 terms as written, each as a formula of its own. Only explanations need these,
    /// so each call compiles them.
    pub fn terms(&self) -> Vec<(String, Formula)> {
        let compile = |name: &String| {
            Some((name.clone(), Formula::compile(name, &self.terms, &self.vocabulary).ok()?))
        };
        self.explained_terms.iter().filter_map(compile).collect()
    }

    /// `rerank`, and the formulas that it ranks by.
    pub fn online_formulas(&self) -> impl Iterator<Item = &Formula> {
        self.rerank.iter().chain(self.rankings.iter().map(|(_, by)| by))
    }

    /// Whether `rerank` tells untried comments apart, and so needs them among its candidates.
    pub fn gives_tries(&self) -> bool {
        self.carried.iter().any(|factor| factor == "is_untried")
    }

    pub(crate) fn recipe(&self) -> Recipe {
        let listings: Vec<_> = self.formulas().map(Formula::listing).collect();
        Recipe {
            formulas: version(&format!("{} {listings:?}", self.flat), self.half_life),
            sources: self.formulas().flat_map(|formula| self.sources.states(formula)).collect(),
        }
    }

    pub(crate) fn formulas(&self) -> impl Iterator<Item = &Formula> {
        iter::once(&self.score).chain(self.online_formulas())
    }
}

fn needless_refresh(vocabulary: &[Factor]) -> String {
    let ageing: Vec<_> =
        vocabulary.iter().filter(|factor| factor.ages).map(|factor| factor.name).collect();
    format!(
        "`refresh` has no effect unless `score` reads `{}`; remove it (`half_life` needs none)",
        ageing.join("` or `")
    )
}

pub(crate) fn version(listing: &str, half_life: Option<Duration>) -> String {
    let half_life = half_life.unwrap_or_default().as_nanos();
    let hash = xxh3_64(format!("{ENGINE_VERSION}\n{half_life}\n{listing}").as_bytes());
    format!("{:012x}", hash >> 16)
}

/// A strategy's position in its policy. Traffic needs only the names, so it can be checked even
/// when a strategy's own file is faulty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct StrategyId(pub usize);

impl StrategyId {
    pub fn parse(field: Field<'_>, names: &[&str]) -> Result<Self, Fault> {
        let name = field.text()?;
        let position = names.iter().position(|&known| known == name);
        position.map(Self).ok_or_else(|| field.refuse(advice::unknown("strategy", name, names)))
    }
}
