//! A sheet of an `.xlsx` workbook. Its cells are streamed, but its shared texts are held in memory.

use std::{
    fs::File,
    io::{self, BufReader, Read},
    ops::ControlFlow,
};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::{
    Columns, Schema, Value,
    grid::{self, Grid, HEADER_LINES},
};
use crate::{
    sink::{Halt, Sink},
    source::Source,
};

type Workbook = Xlsx<BufReader<File>>;

/// Of a sheet or the shared texts, once unpacked. A small archive can hold far more.
const MAX_PART_MIB: u64 = 1024;

/// The format's own limits.
const MAX_COLUMNS: usize = 16_384;
const LAST_DAY: f64 = 2_958_466.0;

struct Header {
    sheet: String,
    line: u64,
    names: Vec<String>,
}

pub(crate) fn read_workbook(
    source: &Source,
    sink: &mut Sink<'_>,
    schema: Schema<'_>,
) -> Result<(), Halt> {
    let mut workbook = open(source, sink.is_checking()).map_err(|cause| sink.stop(1, cause))?;
    let Header { sheet, line: header_line, names } =
        choose_sheet(&mut workbook, &schema).map_err(|cause| sink.stop(1, cause))?;
    let mut grid = Grid::new(&names, header_line, sink, schema)?;
    let mut halt = None;
    let read = each_row(&mut workbook, &sheet, names.len(), &mut |line, mut row| {
        row.resize_with(names.len(), || Value::Text("".into()));
        halt = (line > header_line).then(|| grid.read(sink, line, &row).err()).flatten();
        if halt.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    read.map_err(|cause| sink.stop(1, cause))?;
    halt.map_or_else(|| grid.table.finish(sink), Err)
}

fn open(source: &Source, is_first_pass: bool) -> Result<Workbook, String> {
    let foreign = |error: &dyn std::fmt::Display| {
        format!("this is no .xlsx workbook ({error}); if it is a ZIP archive, unpack it")
    };
    let file = BufReader::new(source.open().map_err(|error| error.to_string())?);
    let mut archive = zip::ZipArchive::new(file).map_err(|error| foreign(&error))?;
    for place in (0..archive.len()).filter(|_| is_first_pass) {
        let part = archive.by_index(place).map_err(|error| foreign(&error))?;
        let size = part.size();
        if size > MAX_PART_MIB << 20 {
            return Err(format!(
                "a part of it passes the limit of {MAX_PART_MIB} MiB; save it as CSV"
            ));
        }
        let unpacked = io::copy(&mut part.take(size + 1), &mut io::sink());
        if unpacked.map_err(|error| foreign(&error))? > size {
            return Err(foreign(&"a part is larger than it says"));
        }
    }
    Xlsx::new(archive.into_inner()).map_err(|error| foreign(&error))
}

/// The one sheet that has the required columns. If none has, the first, whose error says what it lacks.
fn choose_sheet(workbook: &mut Workbook, schema: &Schema<'_>) -> Result<Header, String> {
    let named = schema.options.rows.as_ref();
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| {
        let is_shown = sheet.visible == SheetVisible::Visible;
        sheet.typ == SheetType::WorkSheet && named.map_or(is_shown, |name| *name == sheet.name)
    });
    let mut headers = Vec::new();
    for sheet in sheets.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        headers.extend(find_header(workbook, sheet, schema)?);
    }
    let (fitting, others): (Vec<_>, Vec<_>) = headers.into_iter().partition(|header| {
        Columns::find(header.names.clone(), schema)
            .is_ok_and(|columns| columns.lack(schema.required(false), schema).is_none())
    });
    if let [first, second, ..] = &fitting[..] {
        let (first, second) = (&first.sheet, &second.sheet);
        return Err(format!(
            "the sheets `{first}` and `{second}` both hold comments; name one with --rows SHEET"
        ));
    }
    fitting.into_iter().chain(others).next().ok_or_else(|| {
        let sheets = workbook.sheet_names().join(", ");
        format!("there are no rows to read; name a sheet with --rows, out of {sheets:.500}")
    })
}

fn find_header(
    workbook: &mut Workbook,
    sheet: String,
    schema: &Schema<'_>,
) -> Result<Option<Header>, String> {
    let (mut best, mut rows) = (None::<(_, u64, Vec<String>)>, 0);
    each_row(workbook, &sheet, MAX_COLUMNS, &mut |line, row| {
        let names: Vec<_> = row.iter().map(|value| value.raw().to_owned()).collect();
        let merit = grid::merit(&names, rows == 0, schema);
        if best.as_ref().is_none_or(|(best, ..)| merit > *best) {
            best = Some((merit, line, names));
        }
        rows += 1;
        if rows < HEADER_LINES { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    Ok(best.map(|(_, line, names)| Header { sheet, line, names }))
}

/// Calls `each` with the number and the first `width` cells of each row that has any.
fn each_row(
    workbook: &mut Workbook,
    sheet: &str,
    width: usize,
    each: &mut dyn FnMut(u64, Vec<Value<'static>>) -> ControlFlow<()>,
) -> Result<(), String> {
    let broken = |error| format!("the sheet `{sheet}` can't be read: {error}");
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(broken)?;
    let (mut line, mut row) = (0, Vec::new());
    loop {
        let cell = cells.next_cell().map_err(broken)?;
        let next_line = cell.as_ref().map(|cell| u64::from(cell.get_position().0) + 1);
        if next_line != Some(line)
            && !row.is_empty()
            && each(line, std::mem::take(&mut row)).is_break()
        {
            return Ok(());
        }
        let (Some(cell), Some(next_line)) = (cell, next_line) else { return Ok(()) };
        line = next_line;
        let column = cell.get_position().1 as usize;
        if column < width && *cell.get_value() != DataRef::Empty {
            row.resize_with(row.len().max(column + 1), || Value::Text("".into()));
            row[column] = value(cell.get_value());
        }
    }
}

fn value(cell: &DataRef<'_>) -> Value<'static> {
    let text = match cell {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        // A spreadsheet keeps 15 digits. In this form, a longer id is refused as rounded.
        DataRef::Float(number) if *number >= 1e15 => format!("{number:.14E}").replace('E', "E+"),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::DateTime(time)
            if time.is_datetime() && (1.0..LAST_DAY).contains(&time.as_f64()) =>
        {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
        DataRef::DateTime(time) => return Value::Error(time.as_f64().to_string()),
        DataRef::Error(error) => return Value::Error(error.to_string()),
    };
    Value::Text(text.replace("\r\n", "\n").into())
}
