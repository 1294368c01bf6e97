//! What an experiment compares: strategies, or hot lists.

use upthread_domain::{
    board::MemberKind,
    calendar::Schedule,
    experiment::{Arm, Recipe},
};
use upthread_formula::{Formula, advice};

use crate::boards::{Board, Ranks};
use crate::document::{Field, each};
use crate::error::Fault;
use crate::strategy::{Strategy, StrategyId, version};

/// A hundredth, and a little for rounding, so that any weights written to sum to 0.99 pass.
const WEIGHT_TOLERANCE: f64 = 0.01 + 1e-9;

/// What `traffic.toml` may name.
#[derive(Clone, Copy)]
pub(crate) struct Known<'a> {
    pub strategies: &'a [&'a str],
    /// `None` if `boards.toml` is faulty, which leaves the names of boards unchecked.
    pub boards: Option<&'a [Board]>,
}

/// What one arm serves.
#[derive(Clone, Debug)]
pub(crate) enum Ranking {
    Strategy(StrategyId),
    HotList { name: String, version: String },
}

impl Ranking {
    fn parse(
        arm: Field<'_>,
        strategy: Option<Field<'_>>,
        board: Option<Field<'_>>,
        known: Known<'_>,
    ) -> Result<Self, Fault> {
        arm.note(match (strategy, board) {
            (Some(field), None) => StrategyId::parse(field, known.strategies).map(Self::Strategy),
            (None, Some(field)) => Self::parse_hot_list(field, known.boards),
            (Some(_), Some(field)) => {
                Err(field.refuse("an arm has a `strategy` or a `board`; remove one"))
            }
            (None, None) => Err(arm.lacks("strategy", r#""hot""#)),
        })
    }

    fn parse_hot_list(field: Field<'_>, boards: Option<&[Board]>) -> Result<Self, Fault> {
        let name = field.text()?;
        let Some(boards) = boards else {
            return Ok(Self::HotList { name: name.to_owned(), version: String::new() });
        };
        let board = boards.iter().find(|board| *board.name == *name).ok_or_else(|| {
            let hot_lists = boards.iter().filter(|board| board.of() == MemberKind::Topics);
            let names: Vec<_> = hot_lists.map(|board| &*board.name).collect();
            field.refuse(advice::unknown("hot list", name, &names))
        })?;
        let version = hot_list_version(board).ok_or_else(|| {
            field.refuse(format!("`{name}` is a leaderboard; an arm must be a board of topics"))
        })?;
        Ok(Self::HotList { name: name.to_owned(), version })
    }

    pub fn strategy(&self) -> Option<StrategyId> {
        match self {
            Self::Strategy(id) => Some(*id),
            Self::HotList { .. } => None,
        }
    }

    pub fn hot_list(&self) -> Option<&str> {
        match self {
            Self::Strategy(_) => None,
            Self::HotList { name, .. } => Some(name),
        }
    }

    /// As a phase records it.
    pub fn arm<'a>(&self, weight: f64, resolve: impl Fn(StrategyId) -> &'a Strategy) -> Arm {
        match self {
            Self::Strategy(id) => {
                let strategy = resolve(*id);
                Arm {
                    strategy: strategy.name.to_string(),
                    version: strategy.version.to_string(),
                    online: strategy.online_version.clone(),
                    weight,
                    recipe: Some(strategy.recipe()),
                }
            }
            Self::HotList { name, version } => Arm {
                strategy: name.clone(),
                version: version.clone(),
                online: String::new(),
                weight,
                recipe: Some(Recipe { formulas: version.clone(), sources: [].into() }),
            },
        }
    }
}

/// A hash of the board's own settings that decide its order. `None` for a leaderboard.
///
/// Phases store it, so a change to what is hashed would end those that run.
fn hot_list_version(board: &Board) -> Option<String> {
    let Ranks::Topics { score, only_if } = &board.ranks else { return None };
    let periods = match &board.schedule {
        Schedule::All => "all".to_owned(),
        Schedule::Every(unit) => unit.name().to_owned(),
        // Without their dates, so that adding the next season ends no phase.
        Schedule::Seasons(_) => "season".to_owned(),
        Schedule::Window(length) => format!("{}s", length.as_secs()),
    };
    let (score, only_if) = (score.listing(), only_if.as_ref().map(Formula::listing));
    let listing = format!("{periods}\n{score}\nonly_if\n{}", only_if.unwrap_or_default());
    Some(version(&listing, board.half_life))
}

/// The arms of an A/B test, and their weights.
pub(crate) fn parse_arms(
    list: Field<'_>,
    known: Known<'_>,
) -> Result<(Vec<Ranking>, Vec<f64>), Fault> {
    let arms = each(list.items()?, |arm| {
        let [strategy, board, weight] = arm.fields(["strategy", "board", "weight"])?;
        let ranking = Ranking::parse(arm, strategy, board, known);
        Ok((ranking, weight.ok_or_else(|| arm.lacks("weight", "0.5"))?.share()?))
    });
    let (rankings, weights): (Vec<_>, Vec<_>) = arms?.into_iter().unzip();
    let sum = weights.iter().fold(0.0, |sum, weight| sum + weight);
    if (sum - 1.0).abs() > WEIGHT_TOLERANCE {
        return Err(list.refuse(format!(
            "the weights sum to {sum:.3}, and must sum to 1; to enrol fewer readers, set `coverage`"
        )));
    }
    let rankings: Vec<_> = rankings.into_iter().collect::<Result<_, _>>()?;
    let hot_lists = rankings.iter().filter_map(Ranking::hot_list).count();
    if hot_lists != 0 && hot_lists != rankings.len() {
        return Err(list.refuse("the arms must be all strategies, or all boards"));
    }
    Ok((rankings, weights))
}

/// The two strategies of an interleaving experiment, and their weights.
pub(crate) fn parse_sides(
    list: Field<'_>,
    known: Known<'_>,
) -> Result<(Vec<Ranking>, Vec<f64>), Fault> {
    let sides = each(list.items()?, |arm| {
        let [strategy, board, weight] = arm.fields(["strategy", "board", "weight"])?;
        if let Some(board) = board {
            return Err(board.refuse("hot lists can't be interleaved; run an A/B test of them"));
        }
        let side = Ranking::parse(arm, strategy, None, known);
        if let Some(weight) = weight
            && weight.share()? != 0.5
        {
            return Err(weight.refuse("interleaved arms take equal turns; remove `weight`"));
        }
        side
    })?;
    match &sides[..] {
        [control, challenger] if control.strategy() != challenger.strategy() => {
            Ok((sides, vec![0.5; 2]))
        }
        _ => Err(list.refuse("interleaving compares two different strategies; give it two arms")),
    }
}
