//! A global allocator with a free list for each power of two, behind a spin lock.
#![no_std]
use core::alloc::{GlobalAlloc, Layout};
use core::cell::UnsafeCell;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicBool, Ordering};

const CLASSES: usize = 12;
const BYTES: usize = 1 << 16;

#[repr(C, align(4096))]
struct State {
    memory: [u8; BYTES],
    used: usize,
    lists: [*mut u8; CLASSES],
}

struct Heap {
    is_locked: AtomicBool,
    state: UnsafeCell<State>,
}

unsafe impl Sync for Heap {}

/// A block of class n has 2^n bytes, and is aligned to that.
fn class_of(layout: Layout) -> usize {
    let size = layout.size().max(layout.align()).max(8);
    size.next_power_of_two().trailing_zeros() as usize
}

impl Heap {
    unsafe fn locked<T>(&self, work: impl FnOnce(&mut State) -> T) -> T {
        while self.is_locked.swap(true, Ordering::Acquire) {}
        let result = work(&mut *self.state.get());
        self.is_locked.store(false, Ordering::Release);
        result
    }
}

unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let class = class_of(layout);
        if class >= CLASSES {
            return null_mut();
        }
        self.locked(|state| {
            let block = state.lists[class];
            if !block.is_null() {
                state.lists[class] = *block.cast();
                return block;
            }
            let size = 1 << class;
            let start = (state.used + size - 1) & !(size - 1);
            if start + size > BYTES {
                return null_mut();
            }
            state.used = start + size;
            state.memory.as_mut_ptr().add(start)
        })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.locked(|state| {
            let list = &mut state.lists[class_of(layout)];
            *block.cast() = *list;
            *list = block;
        })
    }
}

#[global_allocator]
static HEAP: Heap = Heap {
    is_locked: AtomicBool::new(false),
    state: UnsafeCell::new(State { memory: [0; BYTES], used: 0, lists: [null_mut(); CLASSES] }),
};
