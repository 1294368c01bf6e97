//! One ranking: a file under `strategies/`.

use std::iter;
use std::sync::Arc;
use std::time::Duration;

use upthread_domain::{StrategyName, StrategyVersion, experiment::Recipe};
use upthread_formula::{Check, ENGINE_VERSION, Factor, Formula, FormulaError, Terms, advice};
use xxhash_rust::xxh3::xxh3_64;

use crate::Sources;
use crate::document::Field;
use crate::error::Fault;
use crate::scope::Scope;

const KEYS: [&str; 7] =
    ["description", "score", "half_life", "refresh", "replies", "rerank", "terms"];

const DEFAULT_REFRESH: Duration = Duration::from_secs(60);

const MAX_EXPLAINED_TERMS: usize = 256;
const RANK_BY: &str = "rank_by.";
/// Each costs every page a sort.
const MAX_RANKINGS: usize = 8;

#[derive(Clone, Debug)]
pub struct Strategy {
    pub name: StrategyName,
    pub version: StrategyVersion,
    /// Like `version`, but for `rerank` and `replies`.
    pub(crate) online_version: String,
    pub description: String,
    pub score: Formula,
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
        let terms = terms.map(|terms| terms.entries()).transpose()?.unwrap_or_default();
        if let Some(stray) = terms.iter().find(|term| KEYS.contains(&term.key)) {
            return Err(
                stray.refuse(format!("`{}` can't be a term; move it above [terms]", stray.key))
            );
        }
        let score = score.ok_or_else(|| file.lacks("score", r#""likes - dislikes""#))?;
        let compiler = Compiler::new(score, &terms, scope)?;
        let score = compiler.score(score)?;
        let (rerank_field, rerank) =
            (rerank, rerank.map(|field| compiler.rerank(field)).transpose()?);
        let rankings = rerank_field
            .zip(rerank.as_ref())
            .map(|(field, rerank)| compiler.rankings(field, rerank));
        let rankings = rankings.transpose()?.unwrap_or_default();
        let reranking: Vec<_> = rerank.iter().chain(rankings.iter().map(|(_, by)| by)).collect();
        let half_life = half_life.map(|field| field.duration()).transpose()?;
        let refresh = match refresh {
            None => score.ages().then_some(DEFAULT_REFRESH),
            Some(field) if score.ages() => Some(field.duration()?),
            Some(field) => return Err(field.refuse(needless_refresh(scope.vocabulary))),
        };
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
            return Err(field.refuse("a model's inputs can't read `rank_by`"));
        }
        let reads_age = reranking
            .iter()
            .copied()
            .chain([&score])
            .chain(online.iter().flat_map(|model| model.formulas()))
            .any(Formula::ages);
        let explained_terms = terms.iter().take(MAX_EXPLAINED_TERMS);
        let flat =
            replies.map_or(Ok(false), |field| field.choice(&[("tree", false), ("flat", true)]))?;
        let online_listing: String =
            reranking.iter().map(|formula| scope.sources.listing(formula)).collect();
        Ok(Self {
            name: name.into(),
            online_version: version(&format!("{flat}\n{online_listing}"), None),
            version: version(&scope.sources.listing(&score), half_life).into(),
            description: description.map_or(Ok(""), |field| field.text())?.to_owned(),
            score,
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

/// Compiles the formulas that share one table of terms, and finds the line of each fault.
struct Compiler<'a> {
    scope: &'a Scope<'a>,
    fields: &'a [Field<'a>],
    terms: Terms,
}

impl<'a> Compiler<'a> {
    fn new(score: Field<'_>, fields: &'a [Field<'a>], scope: &'a Scope<'a>) -> Result<Self, Fault> {
        let texts = fields.iter().map(Field::formula).collect::<Result<Vec<_>, _>>()?;
        let definitions = fields.iter().zip(&texts).map(|(term, text)| (term.key, text.as_str()));
        let terms = Terms::checked(definitions, scope.vocabulary, &|name, _| scope.check(name))
            .map_err(|error| locate(error, score, fields))?;
        Ok(Self { scope, fields, terms })
    }

    fn score(&self, field: Field<'_>) -> Result<Formula, Fault> {
        let formula = self.compile(field, &|name, entry| self.scope.check_offline(name, entry))?;
        match self.scope.at_rest(&formula) {
            Some(at_rest) if !at_rest.is_finite() => Err(field.refuse(format!(
                "`score` is not finite ({at_rest}) for a comment with no activity; \
                 keep divisors and logarithms away from 0, as in `ln(1 + likes)`"
            ))),
            _ => Ok(formula),
        }
    }

    fn rerank(&self, field: Field<'_>) -> Result<Formula, Fault> {
        self.compile(field, &|name, _| self.scope.check(name))
    }

    fn rankings(
        &self,
        field: Field<'_>,
        rerank: &Formula,
    ) -> Result<Vec<(String, Formula)>, Fault> {
        if rankings_in(rerank).count() > MAX_RANKINGS {
            return Err(field
                .refuse(format!("`rerank` may read `rank_by` of at most {MAX_RANKINGS} terms")));
        }
        let compile = |name: &str| {
            let check = |name: &str, _: &Factor| self.scope.check(name);
            let by = Formula::checked(name, &self.terms, self.scope.vocabulary, &check).map_err(
                |error| field.refuse(format!("in `{RANK_BY}{name}`: {}", error.message)),
            )?;
            if rankings_in(&by).next().is_some() {
                return Err(field.refuse(format!(
                    "`{name}` reads a `rank_by` itself, so nothing can be ranked by it"
                )));
            }
            Ok((format!("{RANK_BY}{name}"), by))
        };
        rankings_in(rerank).map(compile).collect()
    }

    fn compile(&self, field: Field<'_>, check: Check<'_>) -> Result<Formula, Fault> {
        Formula::checked(&field.formula()?, &self.terms, self.scope.vocabulary, check)
            .map_err(|error| locate(error, field, self.fields))
    }
}

/// Each NAME for which the formula reads `rank_by.NAME`.
fn rankings_in(formula: &Formula) -> impl Iterator<Item = &str> {
    formula.factors().iter().filter_map(|factor| factor.strip_prefix(RANK_BY))
}

fn locate(error: FormulaError, formula: Field<'_>, terms: &[Field<'_>]) -> Fault {
    match terms.iter().find(|term| error.term.as_deref() == Some(term.key)) {
        Some(term) => term.refuse_formula(error),
        None => formula.refuse_formula(error),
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

fn version(listing: &str, half_life: Option<Duration>) -> String {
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
