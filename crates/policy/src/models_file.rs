//! Parses `models.toml`.

use std::net::Ipv6Addr;
use std::time::Duration;

use upthread_formula::{Factor, Formula, Terms};
use upthread_inference::Endpoint;
use xxhash_rust::xxh3::xxh3_64;

use crate::document::{Field, each, optional};
use crate::error::Fault;
use crate::layout::check_source_name;
use crate::model::{Inputs, Model};
use crate::sources::{MODEL, Sources, WORDS, check_member};

const KEYS: [&str; 11] = [
    "address",
    "model",
    "version",
    "inputs",
    "input",
    "datatype",
    "output",
    "column",
    "deadline",
    "default",
    "batch_size",
];

const MAX_MODELS: usize = 16;
const MAX_INPUTS: usize = 64;
const USUAL_BATCH_SIZE: usize = 256;
const MAX_BATCH_SIZE: usize = 4096;

const STORED_DEADLINE: Duration = Duration::from_secs(5);
/// Short, because a reader waits for an online model.
const ONLINE_DEADLINE: Duration = Duration::from_millis(50);

/// The part of a scope that exists before the models do, for their inputs.
pub(crate) struct InputScope<'a> {
    pub vocabulary: &'a [Factor],
    pub sources: &'a Sources,
    pub lists: &'a [&'a str],
}

impl InputScope<'_> {
    pub fn check(&self, name: &str) -> Result<(), String> {
        if name.starts_with(MODEL) {
            return Err(format!(
                "a model's input can't read `{name}`; combine models in a strategy's formula"
            ));
        }
        check_member(name, WORDS, "word list", self.lists)
    }
}

pub(crate) fn parse(file: Field<'_>, scope: &InputScope<'_>) -> Result<Vec<Model>, Fault> {
    let [models] = file.fields(["models"])?;
    let tables = models.map_or(Ok(Vec::new()), |models| models.entries())?;
    if let Some(extra) = tables.get(MAX_MODELS) {
        file.report(extra.refuse(format!("there are more than {MAX_MODELS} models; remove some")));
    }
    each(tables, |table| parse_model(table, scope))
}

fn parse_model(table: Field<'_>, scope: &InputScope<'_>) -> Result<Model, Fault> {
    _ = table.note(check_source_name("model", table.key).map_err(|advice| table.refuse(advice)));
    let [
        address,
        model,
        version,
        inputs,
        input,
        datatype,
        output,
        column,
        deadline,
        default,
        batch_size,
    ] = table.fields(KEYS)?;
    let address = address.ok_or_else(|| table.lacks("address", r#""http://127.0.0.1:8081""#));
    let address = table.note(address.and_then(parse_address));
    let inputs = inputs.ok_or_else(|| table.lacks("inputs", r#""text""#));
    let inputs = table.note(inputs.and_then(|list| parse_inputs(list, scope)));
    let default = optional(default, |field| field.finite()).unwrap_or(0.0);

    let is_online = inputs.as_ref().is_ok_and(|(_, online)| *online);
    let usual_deadline = if is_online { ONLINE_DEADLINE } else { STORED_DEADLINE };
    let endpoint = Endpoint {
        model: optional(model, |field| field.filled()).unwrap_or(table.key).to_owned(),
        version: optional(version, |field| field.text()).unwrap_or_default().to_owned(),
        input: optional(input, |field| field.filled()).unwrap_or("input").to_owned(),
        single_precision: optional(datatype, |field| {
            field.choice(&[("FP64", false), ("FP32", true)])
        })
        .unwrap_or(false),
        output: optional(output, |field| field.text()).unwrap_or_default().to_owned(),
        column: optional(column, |field| field.position()).unwrap_or(0),
        batch_size: optional(batch_size, parse_batch_size).unwrap_or(USUAL_BATCH_SIZE),
        deadline: optional(deadline, |field| field.deadline()).unwrap_or(usual_deadline),
        // Last, since a fault here ends the parsing.
        address: address?.to_owned(),
    };
    let (inputs, online) = inputs?;
    Ok(Model {
        name: table.key.to_owned(),
        default,
        fingerprint: fingerprint(&endpoint, &inputs, scope.sources),
        endpoint,
        inputs,
        online,
    })
}

fn parse_address<'a>(field: Field<'a>) -> Result<&'a str, Fault> {
    let address = field.text()?.trim_end_matches('/');
    let (scheme, rest) = address.split_once("://").unwrap_or_default();
    let has_port = rest.rsplit_once(':').is_some_and(|(host, port)| is_host(host) && is_port(port));
    match scheme {
        "http" if has_port => Ok(address),
        "https" if has_port || is_host(rest) => Ok(address),
        _ => Err(field.expected(
            r#"`http://host:port` or `https://host:port`, with no path, such as "http://127.0.0.1:8081""#,
        )),
    }
}

fn parse_batch_size(field: Field<'_>) -> Result<usize, Fault> {
    let size = field.position().ok().filter(|size| (1..=MAX_BATCH_SIZE).contains(size));
    size.ok_or_else(|| field.expected(format!("a whole number from 1 to {MAX_BATCH_SIZE}")))
}

fn is_host(host: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-_".contains(&byte);
    match host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(bracketed) => bracketed.parse::<Ipv6Addr>().is_ok(),
        None => !host.is_empty() && host.bytes().all(is_plain),
    }
}

fn is_port(port: &str) -> bool {
    !port.starts_with('+') && port.parse::<u16>().is_ok_and(|port| port > 0)
}

/// The inputs, and whether they make the model an online one.
fn parse_inputs(list: Field<'_>, scope: &InputScope<'_>) -> Result<(Inputs, bool), Fault> {
    if list.text() == Ok("text") {
        return Ok((Inputs::Text, false));
    }
    let items = list.items().ok().filter(|items| (1..=MAX_INPUTS).contains(&items.len()));
    let items = items.ok_or_else(|| {
        list.expected(format!(
            r#""text", or a list of 1 to {MAX_INPUTS} formulas such as ["likes", "ln(1 + length)"]"#
        ))
    })?;
    let compile = |item: Field<'_>| {
        let (source, terms) = (item.formula()?, Terms::default());
        Formula::checked(&source, &terms, scope.vocabulary, &|name, _| scope.check(name))
            .map_err(|error| item.refuse_formula(&error, &[]))
    };
    let formulas = each(items.clone(), compile)?;

    let online = formulas.iter().flat_map(Formula::reads).any(|(_, entry)| entry.online);
    for (item, formula) in items.iter().zip(&formulas) {
        if !online && let Some((name, _)) = formula.reads().find(|(_, entry)| entry.ages) {
            item.report(item.refuse(format!(
                "`{name}` changes with the clock, and this model's output is stored; \
                 read it in a strategy's formula instead"
            )));
        }
    }
    Ok((Inputs::Formulas(formulas), online))
}

fn fingerprint(endpoint: &Endpoint, inputs: &Inputs, sources: &Sources) -> u64 {
    let Endpoint {
        model,
        version,
        input,
        single_precision,
        output,
        column,
        address: _,
        batch_size: _,
        deadline: _,
    } = endpoint;
    let mut parts = vec![model.clone(), version.clone(), input.clone(), output.clone()];
    parts.extend([single_precision.to_string(), column.to_string()]);
    if let Inputs::Formulas(formulas) = inputs {
        parts.extend(formulas.iter().map(|formula| sources.listing(formula)));
    }
    // A name may hold any separator, so each part follows its length.
    let framed: String = parts.iter().map(|part| format!("{}:{part}", part.len())).collect();
    xxh3_64(framed.as_bytes())
}
