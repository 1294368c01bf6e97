/// The size of a simulated topic, and how its site and readers behave.
#[derive(Clone, Copy, Debug)]
pub struct Scenario {
    pub comments: u32,
    pub readers: u32,
    /// A comment with more likes than dislikes is liked more readily.
    pub herding: bool,
    /// Multiplies the probability of a like, and that of a dislike so that they stay the rarer.
    pub like_scale: f64,
    /// Whether the site reports what readers saw. If not, `impressions` stays 0.
    pub exposures: bool,
}
