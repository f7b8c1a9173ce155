//! What a Rust target needs from the harness's side. It allocates nothing, since the allocator
//! under test may be locked or damaged when it runs.
#![no_std]
use core::fmt::Write;

extern "C" {
    fn simulated_panic(message: *const u8, file: *const u8, line: u32) -> !;
}

/// A C string. What does not fit is dropped.
struct Text {
    bytes: [u8; 1024],
    length: usize,
}

impl Write for Text {
    fn write_str(&mut self, text: &str) -> core::fmt::Result {
        for character in text.chars() {
            if self.length + 4 < self.bytes.len() {
                self.length += character.encode_utf8(&mut self.bytes[self.length..]).len();
            }
        }
        Ok(())
    }
}

fn text_of(value: impl core::fmt::Display) -> Text {
    let mut text = Text { bytes: [0; 1024], length: 0 };
    let _ = write!(text, "{}", value);
    text
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    let whole = text_of(info);
    let whole = core::str::from_utf8(&whole.bytes[..whole.length]).unwrap_or("");
    // Before Rust 1.73 it reads "panicked at 'MESSAGE', PLACE", and then "panicked at PLACE:\nMESSAGE".
    let message = match whole.strip_prefix("panicked at '") {
        Some(rest) => rest.rsplit_once("', ").map_or(rest, |parts| parts.0),
        None => whole.split_once(":\n").map_or(whole, |parts| parts.1),
    };
    let (file, line) = info.location().map_or(("", 0), |place| (place.file(), place.line()));
    unsafe { simulated_panic(text_of(message).bytes.as_ptr(), text_of(file).bytes.as_ptr(), line) }
}

/// At exit, writes each basic block's address and whether it ran to the file $HEAPPROOF_BLOCKS.
#[cfg(blocks)]
mod blocks {
    extern "C" {
        fn atexit(function: unsafe extern "C" fn()) -> i32;
        fn getenv(name: *const u8) -> *const u8;
        fn creat(path: *const u8, mode: u32) -> i32;
        fn dprintf(file: i32, format: *const u8, ...) -> i32;
    }

    static mut REACHED: *const u8 = core::ptr::null();
    static mut TABLE: (*const [usize; 2], usize) = (core::ptr::null(), 0);

    unsafe extern "C" fn write_blocks() {
        let path = getenv(b"HEAPPROOF_BLOCKS\0".as_ptr());
        if !path.is_null() {
            let file = creat(path, 0o666);
            for index in 0..TABLE.1 {
                let reached = *REACHED.add(index) as i32;
                dprintf(file, b"%zu %d\n\0".as_ptr(), (*TABLE.0.add(index))[0], reached);
            }
        }
    }

    #[no_mangle]
    unsafe extern "C" fn __sanitizer_cov_bool_flag_init(start: *const u8, _end: *const u8) {
        if REACHED.is_null() {
            atexit(write_blocks);
        }
        REACHED = start;
    }

    #[no_mangle]
    unsafe extern "C" fn __sanitizer_cov_pcs_init(start: *const [usize; 2], end: *const [usize; 2]) {
        TABLE = (start, end.offset_from(start) as usize);
    }
}

// A newer LLVM calls these for ThreadSanitizer. An older runtime watches libc's own functions.
macro_rules! forward {
    ($name:ident, $to:ident) => {
        #[no_mangle]
        unsafe extern "C" fn $name(to: usize, from: usize, size: usize) -> usize {
            extern "C" {
                fn $to(to: usize, from: usize, size: usize) -> usize;
            }
            $to(to, from, size)
        }
    };
}
forward!(__tsan_memcpy, simulated_memcpy);
forward!(__tsan_memmove, simulated_memmove);
forward!(__tsan_memset, simulated_memset);
