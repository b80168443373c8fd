//! Hides email and IPv4 addresses wherever they are in an event. Its config is the
//! text to put in their place.
//!
//!     wasm: {module: mask-rust.wasm, config: "[hidden]"}

mod bucketline;

use std::ops::Range;

#[no_mangle]
pub extern "C" fn bucketline_v1_process() -> i32 {
    let config = bucketline::config();
    // Between its quotes, the config is already escaped as an event needs it.
    let cover = match config.strip_prefix('"').and_then(|text| text.strip_suffix('"')) {
        Some(text) => text,
        None if config == "null" => "***",
        None => return bucketline::stream(|_, _| Err("config: expected text".into())),
    };
    bucketline::events(|event, masked| {
        mask(event, cover.as_bytes(), masked);
        Ok(())
    })
}

/// Appends the event with `cover` in place of each address. It need not parse the
/// JSON, in which only a string can hold an @ or three dots in a row of digits.
fn mask(event: &[u8], cover: &[u8], masked: &mut Vec<u8>) {
    // An address starts after the last escape, but an email's name may hold a \u.
    let (mut copied, mut name_floor, mut digit_floor, mut next) = (0, 0, 0, 0);
    while let Some(at) = next_mark(event, next) {
        next = at + 1;
        let address = match event[at] {
            b'@' => email(event, name_floor.max(copied), at),
            b'.' => ipv4(event, digit_floor.max(copied), at),
            _ if event.get(next) == Some(&b'u') => {
                digit_floor = next + "u0000".len();
                None
            }
            _ => {
                next += 1;
                (name_floor, digit_floor) = (next, next);
                None
            }
        };
        if let Some(address) = address {
            masked.extend_from_slice(&event[copied..address.start]);
            masked.extend_from_slice(cover);
            (copied, next) = (address.end, address.end);
        }
    }
    masked.extend_from_slice(&event[copied..]);
}

/// Finds a backslash, an @ or a dot, eight bytes at a time.
fn next_mark(text: &[u8], mut at: usize) -> Option<usize> {
    const ONES: u64 = 0x0101_0101_0101_0101;
    while let Some(bytes) = text.get(at..)?.first_chunk() {
        let equal = |mark: u8| {
            let rest = u64::from_le_bytes(*bytes) ^ (ONES * u64::from(mark));
            rest.wrapping_sub(ONES) & !rest & (ONES << 7)
        };
        match equal(b'\\') | equal(b'@') | equal(b'.') {
            0 => at += 8,
            found => return Some(at + found.trailing_zeros() as usize / 8),
        }
    }
    (at..text.len()).find(|&i| matches!(text[i], b'\\' | b'@' | b'.'))
}

/// The address around an @.
fn email(text: &[u8], floor: usize, at: usize) -> Option<Range<usize>> {
    let start = run_start(text, floor, at, |c| in_domain(c) || b"_+%\\".contains(&c));
    let after = &text[at + 1..];
    let run = &after[..after.iter().take_while(|c| in_domain(**c)).count()];
    let domain = &run[..=run.iter().rposition(|c| *c != b'.')?];
    (start < at && domain.iter().position(|c| *c == b'.')? > 0).then_some(start..at + 1 + domain.len())
}

/// The address whose first dot is at `at`.
fn ipv4(text: &[u8], floor: usize, at: usize) -> Option<Range<usize>> {
    let start = run_start(text, floor, at, |c| c.is_ascii_digit());
    let mut end = start;
    for part in 0..4 {
        if part > 0 {
            text.get(end).filter(|c| **c == b'.')?;
            end += 1;
        }
        let (first, mut value) = (end, 0u8);
        while let Some(digit) = text.get(end).filter(|c| c.is_ascii_digit()) {
            value = value.checked_mul(10)?.checked_add(digit - b'0')?;
            end += 1;
        }
        if end == first {
            return None;
        }
    }
    let version = text[..start].ends_with(b"/") && text[..end].ends_with(b".0.0.0"); // Chrome/131.0.0.0
    (!version).then_some(start..end)
}

fn run_start(text: &[u8], floor: usize, end: usize, within: impl Fn(u8) -> bool) -> usize {
    (floor..end).rev().take_while(|&i| within(text[i])).last().unwrap_or(end)
}

fn in_domain(c: u8) -> bool {
    c.is_ascii_alphanumeric() || !c.is_ascii() || c == b'.' || c == b'-'
}
