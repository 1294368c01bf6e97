use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use upthread_domain::{StoredFeature, experiment::Design};
use upthread_formula::Factor;

use crate::arms::Known;
use crate::boards::Boards;
use crate::document::{Document, Field};
use crate::error::{Fault, PolicyError};
use crate::layout::{Place, TRAFFIC};
use crate::scope::Scope;
use crate::sources::InUse;
use crate::strategy::StrategyId;
use crate::traffic::Traffic;
use crate::{Assignment, Model, Plan, PolicyFiles, Reach, Sources, Strategy, Weigher, WordList};

/// A valid set of strategies, and the rules that give one to each reader.
#[derive(Clone, Debug)]
pub struct Policy {
    /// In order of name.
    strategies: Vec<Arc<Strategy>>,
    traffic: Traffic,
    sources: Arc<Sources>,
    in_use: InUse,
    boards: Option<Arc<Boards>>,
}

impl Policy {
    /// Compiles all of `files`, whose formulas may read the factors in `vocabulary`.
    pub fn compile(files: &PolicyFiles, vocabulary: &[Factor]) -> Result<Self, PolicyError> {
        Self::compile_after(files, vocabulary, &[])
    }

    /// Like [`Self::compile`], but a word list that one of `earlier` has is not parsed again.
    pub fn compile_after(
        files: &PolicyFiles,
        vocabulary: &[Factor],
        earlier: &[Arc<Sources>],
    ) -> Result<Self, PolicyError> {
        let mut faults = Vec::new();
        let scope = Scope::gather(files, vocabulary, earlier, &mut faults);
        let (mut strategies, mut boards) = (BTreeMap::new(), None);
        for (path, text) in files.iter() {
            match Place::of(path) {
                Place::Strategy(name) => {
                    let parse = |file: Field<'_>| Strategy::parse(name, file, &scope);
                    strategies.insert(name, Document::read(path, text, &mut faults, parse));
                }
                Place::Boards => {
                    let parse = |file: Field<'_>| Boards::parse(file, &scope);
                    boards = Some(Document::read(path, text, &mut faults, parse));
                }
                Place::Misplaced(advice) => faults.push(Fault::new(path, advice)),
                Place::Traffic
                | Place::Models
                | Place::RemovalModel
                | Place::Words(_)
                | Place::Ignored => {}
            }
        }
        let names: Vec<_> = strategies.keys().copied().collect();
        let known = Known {
            strategies: &names,
            boards: match &boards {
                Some(parsed) => parsed.as_ref().map(|boards| &boards.all[..]),
                None => Some(&[]),
            },
        };
        let traffic = match files.get(TRAFFIC) {
            Some(text) => {
                Document::read(TRAFFIC, text, &mut faults, |file| Traffic::parse(file, known))
            }
            None => {
                let advice = r#"the file is missing; create it with `default = "NAME"`"#;
                faults.push(Fault::new(TRAFFIC, advice));
                None
            }
        };
        let Some(traffic) = traffic.filter(|_| faults.is_empty()) else {
            return Err(PolicyError::new(faults));
        };
        let boards = boards.flatten().filter(|boards| !boards.all.is_empty()).map(Arc::new);
        let strategies: Vec<_> = strategies.into_values().flatten().map(Arc::new).collect();
        let formulas = strategies.iter().flat_map(|strategy| strategy.formulas());
        let in_use = scope
            .sources
            .read_by(formulas.chain(boards.iter().flat_map(|boards| boards.formulas())));
        Ok(Self { strategies, traffic, sources: scope.sources, in_use, boards })
    }

    /// What is valid, but may not be what its author meant.
    pub fn warnings(&self) -> impl Iterator<Item = &Fault> {
        self.sources.words.values().flat_map(|list| &list.warnings)
    }

    pub fn strategy(&self, name: &str) -> Option<&Arc<Strategy>> {
        let position = self.strategies.binary_search_by_key(&name, |strategy| &*strategy.name);
        self.strategies.get(position.ok()?)
    }

    /// The strategy of that name. The error lists the known names.
    pub fn named(&self, name: &str) -> Result<&Arc<Strategy>, String> {
        self.strategy(name).ok_or_else(|| {
            let known: Vec<_> = self.strategies().map(|strategy| &*strategy.name).collect();
            // The message travels in a header, so it must not grow with the request.
            let (name, known) = (format!("{name:.64}"), known.join(", "));
            format!("unknown strategy {name:?}; the known ones are {known}")
        })
    }

    /// All strategies, in order of name.
    pub fn strategies(&self) -> impl Iterator<Item = &Arc<Strategy>> {
        self.strategies.iter()
    }

    /// What a reader of `channel` gets outside experiments.
    pub fn default_for(&self, channel: &str) -> &Arc<Strategy> {
        self.resolve(self.traffic.default_for(channel))
    }

    /// What the reader with this bucket id gets, and the experiment that chose it, if one did.
    pub fn assign(&self, channel: &str, reader: &str) -> (&Arc<Strategy>, Option<Assignment>) {
        let (strategy, assignment) = self.traffic.assign(channel, reader);
        (self.resolve(strategy), assignment)
    }

    /// The hot list that an experiment gives this reader of `board`, if one enrols them.
    ///
    /// `admits` says whether a hot list could answer the request. Unless every arm could, nobody is
    /// enrolled, since the arms would otherwise get different kinds of reader.
    pub fn assign_hot_list(
        &self,
        board: &str,
        channel: &str,
        reader: &str,
        admits: impl Fn(&str) -> bool,
    ) -> Option<(&str, Assignment)> {
        self.traffic.assign_hot_list(board, channel, reader, admits)
    }

    /// The distinct strategies that traffic can give a reader of `channel`, in order of name.
    pub fn in_use(&self, channel: &str) -> Vec<&Arc<Strategy>> {
        self.traffic.in_use(channel).into_iter().map(|strategy| self.resolve(strategy)).collect()
    }

    /// The experiments, in the order in which they are offered a reader.
    pub fn experiments(&self) -> Vec<Plan> {
        self.traffic
            .experiments
            .iter()
            .map(|experiment| experiment.plan(|id| self.resolve(id)))
            .collect()
    }

    /// Each experiment's key and design.
    pub fn designs(&self) -> Vec<(String, Design)> {
        self.experiments().into_iter().map(|plan| (plan.key, plan.design)).collect()
    }

    /// The readers that each experiment really gets.
    pub fn reach(&self) -> Vec<Vec<Reach>> {
        Reach::of(&self.traffic.experiments)
    }

    /// The site's default, and those of the channels that have their own.
    pub fn defaults(&self) -> (&str, impl Iterator<Item = (&str, &str)>) {
        let name = |id: StrategyId| &*self.resolve(id).name;
        (
            name(self.traffic.default),
            self.traffic.channels.iter().map(move |(channel, id)| (channel.as_str(), name(*id))),
        )
    }

    /// The boards, or `None` if the policy defines none.
    pub fn boards(&self) -> Option<&Arc<Boards>> {
        self.boards.as_ref()
    }

    pub fn sources(&self) -> &Arc<Sources> {
        &self.sources
    }

    /// The models whose outputs are kept with each comment: those that aren't online, and that some
    /// strategy's `score` or `rerank` reads, itself or through terms. In order of name.
    pub fn stored_models(&self) -> impl Iterator<Item = &Model> {
        let models = self.in_use.models.iter().filter_map(|name| self.sources.models.get(name));
        models.filter(|model| !model.online)
    }

    /// The lists that a formula reads, itself or through a model's inputs. In order of name.
    pub fn word_lists_in_use(&self) -> impl Iterator<Item = &WordList> {
        self.in_use.words.iter().filter_map(|name| self.sources.words.get(name).map(Arc::as_ref))
    }

    /// What is worked out from a text in the process, and kept in its comment's row.
    pub fn text_features(&self, normalised: &str) -> Vec<StoredFeature> {
        let weighers = self.in_use.factors.iter().filter_map(|factor| self.sources.weigher(factor));
        let weigh = |weigher: &dyn Weigher| StoredFeature {
            source: weigher.version(),
            basis: 0,
            value: weigher.weigh(normalised),
        };
        weighers.map(weigh).collect()
    }

    /// Whether a formula reads any of these factors, itself or through a model's inputs.
    pub fn reads_any(&self, factors: &[&str]) -> bool {
        factors.iter().any(|factor| self.in_use.factors.contains(*factor))
    }

    /// The names that a formula reads as `author.NAME`, itself or through a model's inputs.
    pub fn author_signals(&self) -> &BTreeSet<String> {
        &self.in_use.author_signals
    }

    pub(crate) fn resolve(&self, StrategyId(position): StrategyId) -> &Arc<Strategy> {
        &self.strategies[position]
    }
}
