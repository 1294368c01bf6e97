//! Reads XML an element at a time, as flat records.

use std::{cell::Cell, fmt::Display, path::Path, rc::Rc, sync::Arc};

use quick_xml::{
    Reader, XmlVersion,
    escape::resolve_xml_entity,
    events::{BytesStart, Event as Xml},
};

use crate::{
    Origin,
    input::{Input, RowBytes},
    sink::Halt,
    table::MAX_NAME_BYTES,
};

/// The name of the first element in the start of a file, or nothing.
pub(crate) fn root_name(start: &str) -> String {
    let mut xml = Reader::from_str(start);
    loop {
        match xml.read_event() {
            Ok(Xml::Start(tag) | Xml::Empty(tag)) => return local_name(&tag),
            Ok(Xml::Eof) | Err(_) => return String::new(),
            Ok(_) => {}
        }
    }
}

fn local_name(tag: &BytesStart<'_>) -> String {
    tag.local_name().as_ref().to_owned()
}

/// Texts and attributes by their paths, such as `author.username` or `thread.dsq:id`.
#[derive(Clone, Default)]
pub(crate) struct Record {
    pub names: Vec<String>,
    pub values: Vec<String>,
}

impl Record {
    /// Empty if there is no such path.
    pub fn get(&self, name: &str) -> &str {
        let place = self.names.iter().position(|known| known == name);
        place.and_then(|place| self.values.get(place)).map_or("", |value| value.trim())
    }

    pub fn push(&mut self, name: impl Into<String>, value: impl Into<String>) {
        self.names.push(name.into());
        self.values.push(value.into());
    }
}

/// An element whose start has been read.
pub(crate) struct Element {
    /// Without its namespace prefix.
    pub name: String,
    pub line: u64,
    tag: BytesStart<'static>,
}

pub(crate) struct Elements<'i, 's> {
    xml: Reader<&'i mut Input<'s>>,
    buffer: Vec<u8>,
    path: Arc<Path>,
    line: Rc<Cell<u64>>,
    row_bytes: RowBytes,
}

impl<'i, 's> Elements<'i, 's> {
    /// Starts inside the root element.
    pub fn open(input: &'i mut Input<'s>) -> Result<Self, Halt> {
        let (path, line) = (input.source.name.clone(), input.line.clone());
        let row_bytes = input.row_bytes.clone();
        let mut xml = Reader::from_reader(input);
        xml.config_mut().expand_empty_elements = true;
        xml.config_mut().allow_dangling_amp = true;
        let mut elements = Self { xml, buffer: Vec::new(), path, line, row_bytes };
        elements.next_child()?;
        Ok(elements)
    }

    /// Enters the next child of the present element. `None` leaves the present element.
    pub fn next_child(&mut self) -> Result<Option<Element>, Halt> {
        self.row_bytes.reset();
        loop {
            match self.next()? {
                Xml::Start(tag) => {
                    return Ok(Some(Element {
                        name: local_name(&tag),
                        line: self.line.get(),
                        tag,
                    }));
                }
                Xml::End(_) => return Ok(None),
                _ => {}
            }
        }
    }

    /// Reads all that an element holds, and leaves it. Its own text has the empty path.
    pub fn record(&mut self, element: &Element) -> Result<Record, Halt> {
        let mut record = Record::default();
        self.add_attributes(&element.tag, "", &mut record)?;
        let mut open = vec![Text::default()];
        while let Some(text) = open.last_mut() {
            match self.next()? {
                Xml::Start(tag) => {
                    let path = join(&text.path, &local_name(&tag));
                    if path.len() > MAX_NAME_BYTES {
                        return Err(self.stop("elements are nested too deep"));
                    }
                    self.add_attributes(&tag, &path, &mut record)?;
                    open.push(Text { path, ..Text::default() });
                }
                Xml::Text(part) => text.add_plain(&part),
                Xml::CData(part) => text.add_cdata(&part),
                Xml::GeneralRef(name) => match (name.resolve_char_ref(), resolve_xml_entity(&name))
                {
                    (Ok(Some(character)), _) => text.value.push(character),
                    (_, Some(entity)) => text.value += entity,
                    // An HTML entity, which the text's readers will know.
                    _ => text.value += &format!("&{};", &*name),
                },
                Xml::End(_) => {
                    if let Some(Text { path, value, .. }) = open.pop() {
                        record.push(path, value);
                    }
                }
                _ => {}
            }
        }
        Ok(record)
    }

    fn add_attributes(
        &self,
        tag: &BytesStart<'_>,
        path: &str,
        to: &mut Record,
    ) -> Result<(), Halt> {
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(|error| self.invalid(error))?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0);
            to.push(join(path, attribute.key.0), value.map_err(|error| self.invalid(error))?);
        }
        Ok(())
    }

    fn next(&mut self) -> Result<Xml<'static>, Halt> {
        self.buffer.clear();
        match self.xml.read_event_into(&mut self.buffer).map(Xml::into_owned) {
            Ok(Xml::Eof) => Err(self.stop("the file is cut short")),
            Ok(event) => Ok(event),
            Err(error) => Err(self.invalid(error)),
        }
    }

    fn invalid(&self, error: impl Display) -> Halt {
        self.stop(format!("not valid XML: {:.300}", error.to_string()))
    }

    fn stop(&self, cause: impl Display) -> Halt {
        Halt::at(Origin { path: self.path.clone(), line: self.line.get() }, cause)
    }
}

fn join(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}

/// An element's text so far. The indentation around a CDATA section is no part of it.
#[derive(Default)]
struct Text {
    path: String,
    value: String,
    has_cdata: bool,
}

impl Text {
    fn add_plain(&mut self, part: &str) {
        if !(self.has_cdata && part.trim().is_empty()) {
            self.value += part;
        }
    }

    fn add_cdata(&mut self, part: &str) {
        if !self.has_cdata && self.value.trim().is_empty() {
            self.value.clear();
        }
        self.has_cdata = true;
        self.value += part;
    }
}
