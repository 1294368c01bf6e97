/// The size of a simulated topic, and how its site and readers behave.
#[derive(Clone, Copy, Debug)]
pub struct Scenario {
    pub comments: u32,
    pub readers: u32,
    /// A comment with more likes than dislikes is liked more readily.
    pub herding: bool,
    /// Multiplies the probability of a like, and that of a dislike so that they stay the rarer.
    pub like_scale: f64,
    /// The share of readers for whom the site reports what they saw.
    pub exposure_share: f64,
    /// How fast readers give up. The chance of reaching place k falls with k to this power.
    pub drop_off: f64,
    /// The first half of the readers came to another system, which left only totals.
    pub moved: bool,
    /// The share of readers who have only just signed up.
    pub newcomers: f64,
    /// New accounts push a junk comment, and vote down and report the best three.
    pub attack: bool,
}

impl Scenario {
    pub const DEFAULT: Self = Self {
        comments: 300,
        readers: 20_000,
        herding: false,
        like_scale: 1.0,
        exposure_share: 1.0,
        drop_off: 0.52,
        moved: false,
        newcomers: 0.0,
        attack: false,
    };
}
