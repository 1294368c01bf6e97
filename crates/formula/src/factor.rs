use crate::token::is_name_character;

/// An entry in the vocabulary: a number that the caller can supply for each row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Factor {
    /// A name such as `likes`, or a family of names that ends in a dot, such as `signal.`.
    pub name: &'static str,
    /// One line for the console's reference.
    pub description: &'static str,
    /// Its value for a comment with no activity.
    pub at_rest: f64,
    /// Whether it changes with the clock alone.
    pub ages: bool,
    /// Whether it is known only per reader, in `rerank`.
    pub online: bool,
}

/// Sees each factor that is read, by full name and entry, and may refuse it with a message.
pub type Check<'a> = &'a dyn Fn(&str, &Factor) -> Result<(), String>;

impl Factor {
    /// A factor that is 0 at rest, does not age, and is the same for every reader.
    pub const fn new(name: &'static str, description: &'static str) -> Self {
        Self { name, description, at_rest: 0.0, ages: false, online: false }
    }

    /// Whether `name` is this factor, or a member of this family.
    pub fn matches(&self, name: &str) -> bool {
        if !self.is_family() {
            return name == self.name;
        }
        name.strip_prefix(self.name).is_some_and(Self::is_member_name)
    }

    /// Whether a formula can write `member` after a family's dot.
    pub fn is_member_name(member: &str) -> bool {
        !member.is_empty() && member.chars().all(is_name_character)
    }

    /// How advice writes this factor, with `member` filled in if it is a family.
    pub(crate) fn spelled(&self, member: &str) -> String {
        format!("{}{}", self.name, if self.is_family() { member } else { "" })
    }

    fn is_family(&self) -> bool {
        self.name.ends_with('.')
    }
}
