//! Names with types of their own. Unlike an id, a name is checked where it enters, and may be empty.

use std::{fmt, ops::Deref};

use serde::{Deserialize, Serialize};

macro_rules! name {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $name(String);

        impl<T: Into<String>> From<T> for $name {
            fn from(text: T) -> Self {
                Self(text.into())
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl PartialEq<&str> for $name {
            fn eq(&self, other: &&str) -> bool {
                self.0 == *other
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self)
            }
        }
    )*};
}

name! {
    /// A board's name in the policy.
    BoardId;
    /// Names a period, such as `2026-W10`. The labels of one unit sort as their times do.
    PeriodLabel;
    /// The section of a site that a topic is in. The empty one stands for the whole site.
    Channel;
    /// The name of a strategy's file under `strategies/`.
    StrategyName;
    /// Twelve hex digits that change when, and only when, something that affects a strategy's scores does.
    StrategyVersion;
}
