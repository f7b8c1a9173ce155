//! heapproof wrote this adapter for a #[global_allocator]. To correct it, edit it and name it on the
//! command line beside the sources. It makes only the calls that GlobalAlloc allows: none has size 0,
//! or a size above isize::MAX.
#![no_std]
extern crate alloc;
use alloc::alloc::{alloc, alloc_zeroed, dealloc, realloc, Layout};
use core::ptr::null_mut;

const WORD: usize = core::mem::size_of::<usize>();

extern "C" {
    fn heapproof_choice(count: u32) -> u32;
    fn heapproof_fail(message: *const u8) -> !;
}

fn layout(size: usize, alignment: usize) -> Option<Layout> {
    let is_allowed = size != 0 && size.checked_add(alignment - 1)? <= isize::MAX as usize;
    Layout::from_size_align(size, alignment).ok().filter(|_| is_allowed)
}

#[no_mangle]
pub unsafe extern "C" fn target_malloc(size: usize) -> *mut u8 {
    layout(size, WORD).map_or(null_mut(), |layout| alloc(layout))
}

#[no_mangle]
pub unsafe extern "C" fn target_memalign(alignment: usize, size: usize) -> *mut u8 {
    let allocate = if heapproof_choice(2) == 0 { alloc } else { zeroed };
    layout(size, alignment).map_or(null_mut(), |layout| allocate(layout))
}

/// calloc has no alignment, so this checks the two ends of a block that has one.
unsafe fn zeroed(layout: Layout) -> *mut u8 {
    let (block, size) = (alloc_zeroed(layout), layout.size());
    let mut ends = (0..size.min(32)).flat_map(|offset| [offset, size - 1 - offset]);
    let is_aligned = !block.is_null() && block as usize % layout.align() == 0;
    let is_checked = is_aligned && layout.align() > WORD && size <= 1 << 24;
    if is_checked && ends.any(|offset| *block.add(offset) != 0) {
        heapproof_fail(b"alloc_zeroed returned memory that is not zeroed\0".as_ptr());
    }
    block
}

#[no_mangle]
pub unsafe extern "C" fn target_calloc(count: usize, size: usize) -> *mut u8 {
    let whole = count.checked_mul(size).and_then(|bytes| layout(bytes, WORD));
    whole.map_or(null_mut(), |layout| alloc_zeroed(layout))
}

#[no_mangle]
pub unsafe extern "C" fn target_free_sized(block: *mut u8, size: usize) {
    target_free_aligned(block, WORD, size)
}

#[no_mangle]
pub unsafe extern "C" fn target_free_aligned(block: *mut u8, alignment: usize, size: usize) {
    if !block.is_null() {
        dealloc(block, Layout::from_size_align_unchecked(size, alignment))
    }
}

#[no_mangle]
pub unsafe extern "C" fn target_realloc_sized(block: *mut u8, old_size: usize, size: usize) -> *mut u8 {
    target_realloc_aligned(block, old_size, WORD, size)
}

#[no_mangle]
pub unsafe extern "C" fn target_realloc_aligned(
    block: *mut u8,
    old_size: usize,
    alignment: usize,
    size: usize,
) -> *mut u8 {
    if block.is_null() {
        return target_memalign(alignment, size);
    }
    if size == 0 {
        target_free_aligned(block, alignment, old_size);
    }
    let old = Layout::from_size_align_unchecked(old_size, alignment);
    layout(size, alignment).map_or(null_mut(), |_| realloc(block, old, size))
}
