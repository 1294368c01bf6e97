//! Starts, ramps, stops and ships experiments by changing only the lines of `traffic.toml` that must.

use crate::toml_edit::{File, Value, get, pair, quote};

#[derive(Clone, Debug)]
pub enum TrafficEdit {
    Start {
        arms: [String; 2],
        interleaved: bool,
        of_hot_lists: bool,
        coverage: f64,
    },
    Ramp(f64),
    Stop,
    /// Stops it, and makes this strategy the default where it ran.
    Ship(String),
}

impl TrafficEdit {
    /// The file's new text. `None` if it is not TOML, or lacks the experiment that is to change.
    pub fn apply(&self, text: &str, key: &str) -> Option<String> {
        let file = File::parse(text)?;
        match self {
            Self::Start { arms, interleaved, of_hot_lists, coverage } => {
                let noun = if *of_hot_lists { "board" } else { "strategy" };
                let weight = if *interleaved { "" } else { ", weight = 0.5" };
                let arms = arms.iter().map(|arm| format!("{{ {noun} = {}{weight} }}", quote(arm)));
                let mut pairs = vec![format!("key = {}", quote(key))];
                pairs.extend(interleaved.then(|| r#"kind = "interleaving""#.to_owned()));
                pairs.push(format!("coverage = {coverage}"));
                pairs.push(format!("arms = [{}]", Vec::from_iter(arms).join(", ")));
                Some(file.add_experiment(&pairs))
            }
            Self::Ramp(share) => file.set(file.experiment(key)?, "coverage", &share.to_string()),
            Self::Stop => Some(file.remove(file.experiment(key)?)),
            Self::Ship(strategy) => {
                let (experiment, strategy) = (file.experiment(key)?, quote(strategy));
                let text = file.remove(experiment);
                let Some(channels) = get(experiment, "channels") else {
                    let file = File::parse(&text)?;
                    return Some(file.replace(get(&file.root, "default")?.span(), &strategy));
                };
                channels.get_ref().as_array()?.iter().try_fold(text, |text, channel| {
                    File::parse(&text)?.set_channel(channel.get_ref().as_str()?, &strategy)
                })
            }
        }
    }
}

impl<'a> File<'a> {
    fn experiment(&self, key: &str) -> Option<&Value<'a>> {
        let all = get(&self.root, "experiments")?.get_ref().as_array()?;
        all.iter().find(|one| get(one, "key").and_then(|it| it.get_ref().as_str()) == Some(key))
    }

    fn add_experiment(&self, pairs: &[String]) -> String {
        let is_inline = |list: &&Value<'_>| !self.text[list.span()].starts_with("[[");
        let Some(list) = get(&self.root, "experiments").filter(is_inline) else {
            return self.append("[[experiments]]", pairs);
        };
        let table = format!("{{ {} }}", pairs.join(", "));
        match list.get_ref().as_array().and_then(|all| all.last()) {
            Some(last) => self.insert(last.span().end, &format!(", {table}")),
            None => self.insert(list.span().start + 1, &table),
        }
    }

    fn set_channel(&self, channel: &str, strategy: &str) -> Option<String> {
        match get(&self.root, "channels") {
            Some(channels) => self.set(channels, channel, strategy),
            None => Some(self.append("[channels]", &[pair(channel, strategy)])),
        }
    }
}
