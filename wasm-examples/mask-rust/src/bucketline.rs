//! Bucketline's interface for Rust. It calls WASI itself, so it needs no crate and
//! builds for `wasm32-unknown-unknown` as well as for `wasm32-wasip1`.
#![allow(dead_code)] // A module uses only some of this.

use std::error::Error;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

/// An error ends up in the log, or in the reason of a rejected event.
pub type Outcome = Result<(), Box<dyn Error>>;

/// Large enough to make calls to the host rare.
const BUFFER: usize = 128 << 10;

/// Runs `handle` over one object, or one batch of events. An error fails the object.
/// Return the result from `bucketline_v1_process`.
pub fn stream(handle: impl FnOnce(&mut dyn BufRead, &mut dyn Write) -> Outcome) -> i32 {
    std::panic::set_hook(Box::new(|panic| log(&panic.to_string().replace('\n', " "))));
    let mut output = BufWriter::with_capacity(BUFFER, File(1));
    let outcome = handle(&mut BufReader::with_capacity(BUFFER, File(0)), &mut output);
    match outcome.and_then(|()| Ok(output.flush()?)) {
        Ok(()) => 0,
        Err(error) => {
            log(&error.to_string());
            1
        }
    }
}

/// Runs `handle` on each event's JSON. It appends the event, several in a row, or
/// nothing to drop it. In an action, an error rejects that event alone. In a
/// preprocessor, where an event is a line, it fails the object.
pub fn events(mut handle: impl FnMut(&[u8], &mut Vec<u8>) -> Outcome) -> i32 {
    let action = variable("BUCKETLINE_ROLE") == "action";
    stream(|input, output| {
        let (mut line, mut answer) = (Vec::new(), Vec::new());
        while input.read_until(b'\n', &mut line)? > 0 {
            let event = line.strip_suffix(b"\n").unwrap_or(&line);
            if !event.is_empty() {
                match handle(event, &mut answer) {
                    Err(error) if action => answer = format!("!{error}").into_bytes(),
                    outcome => outcome?,
                }
                // An action answers with exactly one line. JSON takes a tab as it does a newline.
                if action && answer.contains(&b'\n') {
                    answer.iter_mut().filter(|c| **c == b'\n').for_each(|c| *c = b'\t');
                }
                if action || answer.last().is_some_and(|c| *c != b'\n') {
                    answer.push(b'\n');
                }
                output.write_all(&answer)?;
            }
            line.clear();
            answer.clear();
        }
        Ok(())
    })
}

/// The job's `config` as JSON, which is `null` when it has none.
pub fn config() -> String {
    variable("BUCKETLINE_CONFIG")
}

/// Writes a line to the job's log.
pub fn log(line: &str) {
    let _ = writeln!(File(2), "{line}");
}

fn variable(name: &str) -> String {
    let (mut count, mut size) = (0, 0);
    unsafe { environ_sizes_get(&mut count, &mut size) };
    let (mut starts, mut text) = (vec![std::ptr::null_mut(); count], vec![0; size]);
    unsafe { environ_get(starts.as_mut_ptr(), text.as_mut_ptr()) };
    let text = String::from_utf8_lossy(&text);
    let value = text.split('\0').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
    value.unwrap_or_default().to_owned()
}

#[repr(C)]
struct Span(*const u8, usize);

#[link(wasm_import_module = "wasi_snapshot_preview1")]
extern "C" {
    fn fd_read(file: u32, spans: *const Span, count: usize, done: *mut usize) -> i32;
    fn fd_write(file: u32, spans: *const Span, count: usize, done: *mut usize) -> i32;
    fn environ_sizes_get(count: *mut usize, size: *mut usize) -> i32;
    fn environ_get(starts: *mut *mut u8, text: *mut u8) -> i32;
}

struct File(u32);

fn checked(call: impl FnOnce(&mut usize) -> i32) -> io::Result<usize> {
    let mut done = 0;
    match call(&mut done) {
        0 => Ok(done),
        errno => Err(io::Error::other(format!("WASI error {errno}"))),
    }
}

impl Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        checked(|done| unsafe { fd_read(self.0, &Span(buffer.as_mut_ptr(), buffer.len()), 1, done) })
    }
}

impl Write for File {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        checked(|done| unsafe { fd_write(self.0, &Span(bytes.as_ptr(), bytes.len()), 1, done) })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
