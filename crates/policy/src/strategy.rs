//! One ranking: a file under `strategies/`.

use std::time::Duration;

use upthread_formula::{ENGINE_VERSION, Factor, Formula, FormulaError, Terms};
use xxhash_rust::xxh3::xxh3_64;

use crate::document::Field;
use crate::error::Fault;

const KEYS: [&str; 5] = ["description", "score", "half_life", "refresh", "terms"];

const DEFAULT_REFRESH: Duration = Duration::from_secs(60);

#[derive(Clone, Debug)]
pub struct Strategy {
    pub name: String,
    /// Twelve hex digits that change when, and only when, something that affects scores does.
    pub version: String,
    pub description: String,
    pub score: Formula,
    pub half_life: Option<Duration>,
    /// How old an order may grow. `Some` exactly when `score` reads a factor that ages.
    pub refresh: Option<Duration>,
}

impl Strategy {
    pub(crate) fn parse(name: &str, file: Field<'_>, vocabulary: &[Factor]) -> Result<Self, Fault> {
        let [description, score, half_life, refresh, terms] = file.fields(KEYS)?;
        let terms = terms.map(|terms| terms.entries()).transpose()?.unwrap_or_default();
        if let Some(stray) = terms.iter().find(|term| KEYS.contains(&term.key)) {
            return Err(
                stray.refuse(format!("`{}` can't be a term; move it above [terms]", stray.key))
            );
        }
        let score = score.ok_or_else(|| file.lacks("score", r#""likes - dislikes""#))?;
        let score = compile_score(score, &terms, vocabulary)?;

        let half_life = half_life.map(|field| field.duration()).transpose()?;
        let refresh = match refresh {
            None => score.ages().then_some(DEFAULT_REFRESH),
            Some(field) if score.ages() => Some(field.duration()?),
            Some(field) => return Err(field.refuse(needless_refresh(vocabulary))),
        };
        Ok(Self {
            name: name.to_owned(),
            version: version(&score, half_life),
            description: description.map_or(Ok(""), |field| field.text())?.to_owned(),
            score,
            half_life,
            refresh,
        })
    }
}

fn compile_score(
    score: Field<'_>,
    terms: &[Field<'_>],
    vocabulary: &[Factor],
) -> Result<Formula, Fault> {
    let locate = |error: FormulaError| {
        let field = terms.iter().find(|term| error.term.as_deref() == Some(term.key));
        let field = field.unwrap_or(&score);
        match error.offset {
            Some(offset) => field.refuse_within(offset, error),
            None => field.refuse(error),
        }
    };
    let sources = terms.iter().map(Field::formula).collect::<Result<Vec<_>, _>>()?;
    let definitions = terms.iter().zip(&sources).map(|(term, source)| (term.key, source.as_str()));
    let terms = Terms::new(definitions, vocabulary).map_err(locate)?;
    let formula = Formula::compile(&score.formula()?, &terms, vocabulary).map_err(locate)?;

    let at_rest = formula.at_rest();
    if !at_rest.is_finite() {
        return Err(score.refuse(format!(
            "`score` is not finite ({at_rest}) for a comment with no activity; \
             keep divisors and logarithms away from 0, as in `ln(1 + likes)`"
        )));
    }
    Ok(formula)
}

fn needless_refresh(vocabulary: &[Factor]) -> String {
    let ageing: Vec<_> =
        vocabulary.iter().filter(|factor| factor.ages).map(|factor| factor.name).collect();
    format!(
        "`refresh` has no effect unless `score` reads `{}`; remove it (`half_life` needs none)",
        ageing.join("` or `")
    )
}

fn version(score: &Formula, half_life: Option<Duration>) -> String {
    let half_life = half_life.unwrap_or_default().as_nanos();
    let hash = xxh3_64(format!("{ENGINE_VERSION}\n{half_life}\n{}", score.listing()).as_bytes());
    format!("{:012x}", hash >> 16)
}
