//! The flags that say how files are read.

use clap::builder::BoolishValueParser;
use upthread_import::{
    DateOrder, Delimiter, Encoding, Escapes, Format, Mapping, Options, TimeFormat, Zone,
};

// Those that `upthread learn` takes too.
#[derive(clap::Args)]
pub struct FileFlags {
    /// Read a field from another column, a path such as user.id, or a number such as #1 (repeatable)
    #[arg(long, env = "UPTHREAD_MAP", value_name = "FIELD=COLUMN")]
    map: Vec<Mapping>,
    /// Where the rows are: a path in JSON, such as data.comments, or a workbook's sheet
    #[arg(long, env = "UPTHREAD_ROWS", value_name = "PATH")]
    rows: Option<String>,
    /// Leave this column unread, whatever it holds (repeatable)
    #[arg(long, env = "UPTHREAD_IGNORE", value_name = "COLUMN")]
    ignore: Vec<String>,
    /// The files' encoding, such as gbk or windows-1252 [default: utf-8]
    #[arg(long, env = "UPTHREAD_ENCODING")]
    encoding: Option<Encoding>,
    /// One character, or tab [default: the header's comma, semicolon, tab or bar]
    #[arg(long, env = "UPTHREAD_DELIMITER", value_name = "CHARACTER")]
    delimiter: Option<Delimiter>,
    /// quotes, as in CSV; backslash, as psql and mysql write; or none
    #[arg(long, env = "UPTHREAD_ESCAPES", value_name = "STYLE")]
    escapes: Option<Escapes>,
}

impl FileFlags {
    pub fn options(&self) -> Options {
        Options {
            columns: self.map.clone(),
            rows: self.rows.clone(),
            ignore: self.ignore.clone(),
            encoding: self.encoding,
            delimiter: self.delimiter,
            escapes: self.escapes,
            ..Options::default()
        }
    }
}

#[derive(clap::Args)]
pub struct CommentFlags {
    /// wordpress, waline, twikoo, artalk, remark42, commento, youtube or yt-dlp. These are known by
    /// their content: events, table, disqus, reddit, stackexchange, and WordPress's XML
    #[arg(long, env = "UPTHREAD_FORMAT")]
    format: Option<Format>,
    /// Put every comment in this topic
    #[arg(long, env = "UPTHREAD_TOPIC", value_name = "ID")]
    topic: Option<String>,
    /// For rows with no id: make one from the author, time and text
    #[arg(long, env = "UPTHREAD_MAKE_IDS", value_parser = BoolishValueParser::new())]
    make_ids: bool,
    /// A parent that means the top level, such as -1, or topic_id for the row's topic (repeatable)
    #[arg(long, env = "UPTHREAD_TOP_LEVEL", value_name = "VALUE", allow_negative_numbers = true)]
    top_level: Vec<String>,
    /// Go on even if nearly every row replies to one comment that is not in the files
    #[arg(long, env = "UPTHREAD_MISSING_PARENTS", value_parser = BoolishValueParser::new())]
    missing_parents: bool,
    /// An author that means nobody (repeatable) [default: 0, anonymous, guest and [deleted]]
    #[arg(long, env = "UPTHREAD_GUEST", value_name = "VALUE", allow_negative_numbers = true)]
    guest: Vec<String>,
    /// The zone of times that name none, such as Asia/Shanghai [default: UTC]
    #[arg(long, env = "UPTHREAD_TIME_ZONE", value_name = "ZONE", allow_hyphen_values = true)]
    time_zone: Option<Zone>,
    /// How times are written, as for strptime, such as '%d/%m/%y %H:%M'
    #[arg(long, env = "UPTHREAD_TIME_FORMAT", value_name = "PATTERN")]
    time_format: Option<TimeFormat>,
    /// How to read a date such as 01/02/2024: dmy or mdy
    #[arg(long, env = "UPTHREAD_DATE_ORDER", value_name = "ORDER")]
    date_order: Option<DateOrder>,
}

impl CommentFlags {
    pub fn add_to(self, options: Options) -> Options {
        Options {
            format: self.format,
            topic: self.topic,
            make_ids: self.make_ids,
            top_level: self.top_level,
            missing_parents: self.missing_parents,
            guests: self.guest,
            time_zone: self.time_zone,
            time_format: self.time_format,
            date_order: self.date_order,
            ..options
        }
    }
}
