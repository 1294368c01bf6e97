use super::Source;

pub(super) const FACTORS: &[Source] = &[
    Source {
        of_topic: true,
        ..Source::new("topic.", |batch, _, name| batch.topic.signals.get(name))
    },
    Source {
        of_topic: true,
        ..Source::new("by_topic_author", |batch, comment, _| {
            let author = comment.shown_author();
            (author.is_some() && author == batch.topic.author.value.as_ref()).into()
        })
    },
];
