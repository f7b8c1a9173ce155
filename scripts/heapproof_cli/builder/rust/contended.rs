// The slow paths of Mutex, RwLock and Once lie in the prebuilt standard library. These wrappers tell
// ThreadSanitizer what order those give. build.sh adds a line for each that the target calls.
#![no_std]

extern "C" {
    fn __tsan_acquire(address: *const u8);
    fn __tsan_release(address: *const u8);
}

macro_rules! lock {
    ($symbol:literal) => {
        const _: () = {
            extern "Rust" {
                #[link_name = $symbol]
                fn real(lock: *const u8);
            }
            #[export_name = concat!("told_", $symbol)]
            unsafe fn told(lock: *const u8) {
                real(lock);
                __tsan_acquire(lock);
            }
        };
    };
}

macro_rules! once {
    ($symbol:literal) => {
        const _: () = {
            extern "Rust" {
                #[link_name = $symbol]
                fn real(once: *const u8, force: bool, work: &mut dyn FnMut(usize), caller: usize);
            }
            #[export_name = concat!("told_", $symbol)]
            unsafe fn told(once: *const u8, force: bool, work: &mut dyn FnMut(usize), caller: usize) {
                let mut work_and_release = |state| {
                    work(state);
                    __tsan_release(once);
                };
                real(once, force, &mut work_and_release, caller);
                __tsan_acquire(once);
            }
        };
    };
}
