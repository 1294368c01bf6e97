use std::{fmt, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const MAX_BYTES: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum IdError {
    #[error("is required")]
    Empty,
    #[error("has {0} bytes; the limit is {MAX_BYTES}")]
    TooLong(usize),
    #[error("may not contain NUL")]
    Nul,
}

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn new(text: &str) -> Result<Self, IdError> {
                match text.len() {
                    0 => Err(IdError::Empty),
                    bytes if bytes > MAX_BYTES => Err(IdError::TooLong(bytes)),
                    _ if text.contains('\0') => Err(IdError::Nul),
                    _ => Ok(Self(text.into())),
                }
            }

            /// The API and the tables both write "none" as the empty string.
            pub fn optional(text: &str) -> Result<Option<Self>, IdError> {
                (!text.is_empty()).then(|| Self::new(text)).transpose()
            }

            pub fn or_empty(id: &Option<Self>) -> &str {
                id.as_ref().map_or("", Self::as_str)
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(&self.0)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Self::new(&String::deserialize(deserializer)?).map_err(de::Error::custom)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

id! {
    /// The article, video or post that is commented on.
    TopicId
}
id! {
    /// Unique within a topic.
    CommentId
}
id!(UserId);
id! {
    /// A site's own id for a browser, such as a cookie. It is never stored as it is.
    VisitorId
}
id!(EventId);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_up_to_256_bytes_of_anything_but_nul() {
        assert!(TopicId::new(&"x".repeat(256)).is_ok());
        assert_eq!(TopicId::new(&"评".repeat(86)), Err(IdError::TooLong(258)));
        assert_eq!(TopicId::new("a\0b"), Err(IdError::Nul));
        assert_eq!(TopicId::new(""), Err(IdError::Empty));
        assert_eq!(TopicId::optional(""), Ok(None));
    }
}
